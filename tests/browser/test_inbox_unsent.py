"""What staff type stays until the server has it, whatever happens to the page or the server."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.inbox import button, serious_violations, show, texts, waiting
from tests.cast import AWAY, order, store_data
from tests.servers import Server, wait_for

NUMBERS = [str(number) for number in range(7001, 7014)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = store_data()
    for n in NUMBERS:
        own = {"address": AWAY | {"line1": f"{n} Oak Road"}}
        store["customers"].append(
            store["customers"][2] | own | {"id": f"b{n}", "email": f"{n}@cy.example"}
        )
        store["orders"].append(order(n, "delivered", {"THROW": 1}, customer=f"b{n}", **own))
    with Server(tmp_path_factory.mktemp("unsent"), store=store) as running:
        running.shell(
            "from escalations.models import SavedReply;"
            "SavedReply.objects.create(title='Hello', text='Hello {first_name}, welcome');"
            "SavedReply.objects.create(title='Reçu', text='Voilà votre reçu détaillé')"
        )
        yield running


def approval(server, number=None):
    number = number or NUMBERS.pop()
    chat = server.chat(f"b{number}")
    chat.say(f"The throw in order {number} arrived torn. I want a refund.")
    return chat, number


def stall(page, path, *, arrives=False):
    """The next request gets no answer."""
    held = []
    page.route(f"**/{path}/", lambda route: held.append(arrives and route.fetch()), times=1)
    return held


def until(page, condition):
    """Playwright runs a route's handler only while it is being called."""
    wait_for(lambda: page.wait_for_timeout(20) or condition())


def write(page, text):
    page.locator("#draft").fill(text)
    page.locator("#draft").press("Enter")


@pytest.mark.parametrize(("mode", "path"), [("Reply", "messages"), ("Private note", "notes")])
def test_a_message_outlasts_a_stalled_server_and_a_reload(
    server, staff_page, screenshot, mode, path
):
    page = show(staff_page(server, "agent"), server, waiting(server, None))
    held = stall(page, path)
    button(page, mode).click()
    write(page, "Your parcel is at the depot")
    until(page, lambda: held)
    expect(page.locator(".chat-pane")).to_contain_text(re.compile("Sending….*at the depot"))
    screenshot(page, "inbox-sending")
    page.reload()
    expect(page.locator("#draft")).to_have_value("Your parcel is at the depot")
    expect(page.locator("#unsent")).to_contain_text("Not sent")
    page.locator("#draft").press("Enter")
    expect(page.get_by_role("log").get_by_text("at the depot")).to_have_count(1)
    expect(page.locator("#unsent")).to_be_empty()


def test_a_reply_that_arrived_unanswered_is_not_offered_again(server, staff_page):
    chat = waiting(server, None)
    page = show(staff_page(server, "agent"), server, chat)
    held = stall(page, "messages", arrives=True)
    write(page, "Only once")
    until(page, lambda: held)
    page.reload()
    expect(page.get_by_role("log")).to_contain_text("Only once")
    expect(page.locator("#draft")).to_have_value("")
    expect(page.locator("#unsent")).to_be_empty()


def test_several_unsent_replies_and_a_draft_are_all_kept_and_shown_from_elsewhere(
    server, staff_page, screenshot
):
    chat, other = waiting(server, None), waiting(server, None)
    page = show(staff_page(server, "agent"), server, chat)
    held = stall(page, "messages")
    for text in ["First", "Second", "Third"]:
        write(page, text)
    page.locator("#draft").fill("half typed")
    until(page, lambda: held)
    show(page, server, other)
    button(page, "Unsent message").click()
    expect(page.locator("#unsent .text")).to_have_text(["First", "Second", "Third"])
    screenshot(page, "inbox-unsent")
    assert serious_violations(page) == []
    button(page, "Send again").first.dblclick()
    expect(page.locator("#unsent .text")).to_have_text(["Second", "Third"])
    button(page, "Discard").last.click()
    button(page, "Edit").click()
    expect(page.locator("#draft")).to_have_value("Second\nhalf typed")
    assert texts(chat, "staff") == ["First"]


def test_every_field_of_a_dialog_outlasts_closing_it_and_a_reload(server, staff_page):
    chat, _number = approval(server)
    page = show(staff_page(server, "supervisor"), server, chat)
    button(page, "Refund…").click()
    page.get_by_label("Reason for waiving").fill("She was in hospital")
    page.get_by_label("Amount").fill("12.50")
    page.get_by_label("The customer's reason").select_option("defective")
    page.keyboard.press("Escape")
    page.reload()
    button(page, "Refund…").click()
    expect(page.get_by_label("Reason for waiving")).to_have_value("She was in hospital")
    expect(page.get_by_label("The customer's reason")).to_have_value("defective")

    held = stall(page, "actions", arrives=True)
    button(page, "Review").click()
    button(page, "Confirm").click()
    until(page, lambda: held)
    page.reload()
    expect(page.get_by_role("log")).to_contain_text("$12.50 has been refunded")
    button(page, "Refund…").click()
    expect(page.get_by_label("Amount")).to_have_value("")


@pytest.mark.parametrize(
    ("opener", "field", "path", "press"),
    [
        ("Reject…", "Tell the customer why", "reject", "Reject"),
        ("Assess this handoff…", "Note for the bad case", "assess", "Not needed"),
    ],
)
def test_a_dialogs_words_that_arrived_unanswered_are_not_marked_unsent(
    server, staff_page, opener, field, path, press
):
    page = show(staff_page(server, "agent"), server, approval(server)[0])
    held = stall(page, path, arrives=True)
    button(page, opener).click()
    page.get_by_label(field).fill("The photo shows no tear")
    if path == "assess":
        page.get_by_label("Did something go wrong?").select_option("data")
    button(page, press).click()
    until(page, lambda: held)
    expect(page.locator("#dialog")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("log")).to_contain_text("arrived torn")
    expect(page.locator("#unsent")).to_be_empty()


def test_saved_replies_are_found_without_case_accents_or_word_order(server, staff_page):
    page = show(staff_page(server, "agent"), server, waiting(server, None))
    button(page, "Saved replies").click()
    page.get_by_label("Filter").fill("invoice")
    expect(page.get_by_text("No saved reply has those words.")).to_be_visible()
    page.get_by_label("Filter").fill("DETAILLE voila")
    page.keyboard.press("Enter")
    expect(page.locator("#draft")).to_have_value("Voilà votre reçu détaillé")


def test_a_waivers_reason_outlasts_its_dialog(server, staff_page):
    chat = server.chat("c1")
    chat.say("The headphones in order 1006 are broken. I want a refund.")
    chat.say("Please make an exception")
    page = show(staff_page(server, "supervisor"), server, chat)
    button(page, "Waive and approve…").click()
    page.get_by_label("Reason for waiving").fill("A known fault")
    page.keyboard.press("Escape")
    button(page, "Waive and approve…").click()
    expect(page.locator("#dialog")).to_be_visible()
    expect(page.get_by_label("Reason for waiving")).to_have_value("A known fault")


@pytest.mark.browser_errors("409.*/reject/")
def test_a_dialogs_words_stay_in_sight_after_a_stall_and_when_a_colleague_was_first(
    server, staff_page, screenshot
):
    chat, number = approval(server)
    page = show(staff_page(server, "agent"), server, chat)
    held = stall(page, "reject")
    button(page, "Reject…").click()
    page.get_by_label("Tell the customer why").fill("The photo shows no tear")
    button(page, "Reject").click()
    until(page, lambda: held)
    page.reload()
    expect(page.locator("#unsent")).to_contain_text(re.compile("Not sent.*shows no tear"))
    button(page, "Edit").click()

    colleague = show(staff_page(server, "agent2"), server, chat)
    button(colleague, "Reject…").click()
    colleague.get_by_label("Tell the customer why").fill("It was washed too hot")
    button(colleague, "Reject").dblclick()
    expect(colleague.get_by_role("log")).to_contain_text("too hot")
    button(page, "Reject").click()
    expect(page.locator(".problem")).to_contain_text("Nothing is waiting")
    page.keyboard.press("Escape")
    expect(page.locator("#unsent")).to_contain_text("shows no tear")
    screenshot(page, "inbox-unsent-dialog")
    assert texts(chat, "staff") == ["It was washed too hot"]

    page.set_viewport_size({"width": 1280, "height": 720})
    show(page, server, approval(server, number)[0])
    expect(page.locator("#decisions")).to_contain_text("Rejected earlier by agent2")
    screenshot(page, "inbox-rejected-earlier")
    assert serious_violations(page) == []


@pytest.mark.browser_errors("400.*/messages/")
def test_a_saved_reply_is_not_sent_until_its_gap_is_filled(server, staff_page, screenshot):
    chat = waiting(server, None)
    page = show(staff_page(server, "agent"), server, chat)
    button(page, "Saved replies").click()
    page.get_by_role("button", name="You will have to fill in {first_name}").click()
    page.keyboard.press("Enter")
    expect(page.locator("#unsent")).to_contain_text("Not sent. Fill in or remove {first_name}")
    expect(page.locator("#draft")).to_have_value("Hello {first_name}, welcome")
    screenshot(page, "inbox-unfilled")
    page.locator("#draft").fill("")
    button(page, "Saved replies").click()
    page.locator("[data-insert]").first.click()
    page.keyboard.type("Jo\n")
    assert wait_for(lambda: texts(chat, "staff")) == ["Hello Jo, welcome"]


@pytest.mark.parametrize("width", [1280, 1024, 390])
def test_why_it_was_handed_off_is_in_sight_at_any_width(server, staff_page, screenshot, width):
    chat, _number = approval(server)
    page = staff_page(server, "agent", viewport={"width": width, "height": 720})
    show(page, server, chat)
    summary = page.locator("#handoff, #gist").filter(visible=True)
    expect(summary).to_contain_text("arrived torn")
    screenshot(page, f"inbox-{width}")
    if width == 1280:
        expect(page.locator("#handoff")).to_be_in_viewport()


def test_a_double_click_opens_one_conversation_and_back_undoes_it(server, staff_page):
    chat = waiting(server, None)
    waiting(server, None)
    page = staff_page(server, "agent")
    page.locator(f'#rows [data-open="{chat.id}"]').dblclick()
    expect(page.locator("#head")).to_have_attribute("data-of", chat.id)
    page.locator("#draft").fill("Dear guest")
    page.go_back()
    expect(page.get_by_text("Choose a conversation")).to_be_visible()
    page.go_forward()
    expect(page.locator("#draft")).to_have_value("Dear guest")
    button(page, "Hand back").click()
    button(page, "Next in the queue").dispatch_event("click", {"detail": 2})
    assert chat.id in page.url
