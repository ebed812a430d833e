"""Tasks, warnings and reviews with a reload, Back, a double click and a second person."""

import pytest
from playwright.sync_api import expect

from tests.browser.inbox import button, serious_violations, show, waiting
from tests.cast import store_data
from tests.servers import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("together")) as running:
        yield running


def report(server, number, **changes):
    entry = next(each for each in store_data()["orders"] if each["number"] == number)
    path = f"/api/v1/store/orders/{number}/"
    return server.api("shop").put(path, json=entry | changes).raise_for_status().json()


@pytest.mark.browser_errors("409.*/finish/")
def test_two_people_answer_one_conflict_and_the_first_answer_stands(server, staff_page, screenshot):
    report(server, "1001", status="cancelled")
    report(server, "2002", status="paid", delivered_at=None)
    first, second = pages = [staff_page(server, name) for name in ("agent", "agent2")]
    for page in pages:
        page.locator("#tab-tasks").click()
        page.locator(".row", has_text="1001").click()
        expect(page.locator("#decisions")).to_contain_text("Cancel it here too?")
        page.reload()
        expect(page.locator("#order-1001")).to_have_attribute("open", "")
        screenshot(page, "inbox-conflict")
        button(page, "Finish…").dblclick()
        expect(button(page, "No")).to_be_visible()
    screenshot(first, "inbox-conflict-dialog")
    assert serious_violations(first) == []
    button(first, "No").dblclick()
    expect(first.locator("#dialog")).to_be_hidden()
    button(second, "Yes").click()
    expect(second.locator(".problem")).to_contain_text("already been finished")
    assert server.api("shop").get("/api/v1/store/orders/1001/").json()["status"] == "delivered"
    expect(first.locator("#steps")).to_contain_text("Answered a task with no")
    screenshot(first, "inbox-conflict-answered")

    button(first, "Next in the queue").click()
    expect(first.locator("#decisions")).to_contain_text("earlier status")
    button(first, "Finish…").click()
    screenshot(first, "inbox-conflict-check")
    first.go_back()
    expect(first.locator("#dialog")).to_be_hidden()
    expect(button(first, "Finish…")).to_have_count(0)


@pytest.mark.browser_errors("409.*/assess/")
def test_a_second_assessment_is_stopped_and_then_shows_the_first(server, staff_page):
    chat = waiting(server, None)
    first, second = (show(staff_page(server, name), server, chat) for name in ("agent", "agent2"))
    for page in (first, second):
        button(page, "Assess this handoff…").click()
        expect(page.locator("#dialog")).to_be_visible()
    first.get_by_label("Did something go wrong?").select_option("data")
    button(first, "Not needed").dblclick()
    expect(first.locator("#dialog")).to_be_hidden()
    second.get_by_label("Note for the bad case").fill("The article is old")
    button(second, "Needed").click()
    expect(second.locator(".problem")).to_contain_text("Someone has just assessed this")
    second.reload()
    button(second, "Assess this handoff…").click()
    expect(second.locator("#dialog")).to_contain_text("Saved so far: Not needed · Data")
    expect(second.get_by_label("Did something go wrong?")).to_have_value("data")
    expect(second.get_by_label("Note for the bad case")).to_have_value("The article is old")


def test_an_earlier_refund_is_a_warning_wherever_staff_can_give_more(
    server, staff_page, screenshot
):
    report(server, "1005", refunded="30.00")
    chat = server.chat("c1")
    chat.say("The lamp in order 1005 arrived broken. I want a refund.")
    page = show(staff_page(server, "agent"), server, chat)
    expect(page.locator("#decisions .earlier")).to_contain_text(
        "Refunded earlier, perhaps for this"
    )
    screenshot(page, "inbox-refunded-earlier")
    button(page, "Snooze").click()
    expect(button(page, "Until the customer writes")).to_have_count(0)
    screenshot(page, "inbox-snooze-approval")
    page.get_by_role("button", name="For an hour").dblclick()
    expect(page.locator("#head")).to_contain_text("Snoozed until")
    button(page, "Assign").click()
    expect(page.locator("#dialog")).to_contain_text("Offline")
    screenshot(page, "inbox-assign")
    page.locator('[name=to][value="supervisor"]').click()
    page.locator("#tab-approvals").click()
    page.locator("#order-1005").get_by_role("button", name="Refund…").click()
    page.get_by_label("Desk Lamp").fill("1")
    button(page, "Review").click()
    expect(page.locator(".quote .earlier")).to_contain_text("Refunded earlier, perhaps for this")
    screenshot(page, "inbox-refunded-earlier-quote")


def test_a_verdict_is_given_once_and_only_on_the_conversation_that_was_read(
    server, staff_page, screenshot
):
    for _ in range(3):
        server.chat("c2").say("Do you price match?")
    server.shell(
        "from support.models import Conversation as C;"
        "C.objects.filter(standing='stuck').update(control='closed')"
    )
    page = staff_page(server, "supervisor")
    page.goto(f"{server.url}/admin/review/")
    page.get_by_label("Note for the bad case").fill("Wanted a deal")
    page.reload()
    expect(page.get_by_label("Note for the bad case")).to_have_value("Wanted a deal")
    button(page, "It should have been handed off").dblclick()
    expect(page.locator("#recent .chip")).to_have_text(["Missed"])
    expect(page.get_by_label("Note for the bad case")).to_have_value("")
    # On a quick server, the second half of a double click lands on the next conversation.
    button(page, "It should have been handed off").dispatch_event("click", {"detail": 2})
    screenshot(page, "review-next")
    page.reload()
    page.go_back()
    page.goto(f"{server.url}/admin/review/")
    expect(page.locator("#recent .chip")).to_have_text(["Missed"])
    page.goto(f"{server.url}/admin/dashboard/")
    expect(page.locator("#missed")).to_contain_text("1 of 1 reviewed")
    page.set_viewport_size({"width": 1280, "height": 1500})
    screenshot(page, "dashboard-together")
