"""The inbox in Chromium, against a real server. Customers are at the HTTP API and its socket."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.browser.inbox import PHONE, button, serious_violations, show, texts, waiting
from tests.cast import AWAY, order, store_data
from tests.servers import NO_CONNECTION, Server, wait_for

THROWS = [str(number) for number in range(5001, 5020)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Each refund over the limit has a buyer of its own, as one person's cases share a row."""
    store = store_data()
    for n in THROWS:
        own = {"address": AWAY | {"line1": f"{n} Oak Road"}}
        store["customers"].append(
            store["customers"][2] | own | {"id": f"b{n}", "email": f"{n}@cy.example"}
        )
        store["orders"].append(order(n, "delivered", {"THROW": 1}, customer=f"b{n}", **own))
    with Server(tmp_path_factory.mktemp("inbox"), store=store) as running:
        running.shell(
            "from escalations.models import SavedReply;"
            "SavedReply.objects.create(title='Hello', text='Hello {first_name}, {staff} here.');"
            "SavedReply.objects.create(title='Photo', text='Could you send a photo?')"
        )
        yield running


def over_the_limit(server):
    number = THROWS.pop()
    chat = server.chat(f"b{number}")
    state = chat.say(f"The throw in order {number} arrived torn. I want a refund.")
    assert state["control"] == "waiting"
    return chat, number


def row_of(page, chat):
    return page.locator(f'#rows [data-open="{chat.id}"]')


def test_a_handoff_appears_live_and_one_click_approves_and_hands_back(
    server, staff_page, screenshot
):
    page = staff_page(server, "agent")
    expect(page).to_have_url(f"{server.url}/admin/inbox/")
    expect(page.locator("#tab-all")).to_be_visible()
    screenshot(page, "inbox-empty")

    chat, number = over_the_limit(server)
    expect(row_of(page, chat)).to_contain_text(f"Refund $80.00 on order {number}")
    expect(page).to_have_title(re.compile(r"^\(\d+\) Inbox"))
    row_of(page, chat).click()
    expect(page.locator("#handoff")).to_contain_text("arrived torn")
    expect(page.locator("#decisions")).to_contain_text("may refund up to $50.00")
    expect(page.locator("#customer")).to_contain_text("Signed in at the shop")
    screenshot(page, "inbox-approval")

    page.locator("#draft").fill("Sorry about that. One moment.")
    page.locator("#draft").press("Enter")
    wait_for(lambda: texts(chat, "staff") == ["Sorry about that. One moment."])
    chat.send("Thank you!")
    expect(page.get_by_role("log")).to_contain_text("Thank you!")
    button(page, "Approve and hand back").click()

    wait_for(lambda: chat.state["control"] == "agent")
    assert "$80.00 has been refunded" in texts(chat)[-2]
    expect(row_of(page, chat)).to_have_count(0)
    expect(page.locator("#actions")).to_contain_text("Done")
    expect(page.locator(f"#order-{number}")).to_contain_text("Refunds")
    screenshot(page, "inbox-handed-back")


def test_two_staff_and_a_customer_share_one_conversation(server, staff_page, screenshot):
    chat = waiting(server)
    sam = show(staff_page(server, "agent"), server, chat)
    kim = show(staff_page(server, "agent2"), server, chat)
    expect(sam.locator("#viewers")).to_have_text("Also here: agent2")

    button(sam, "Claim").click()
    expect(kim.locator("#head")).to_contain_text("With agent")
    expect(button(kim, "Claim")).to_have_count(0)

    button(sam, "Private note").click()
    sam.locator("#draft").press_sequentially("Can you take this?")
    expect(kim.locator("#typing")).to_have_text("agent is typing…")
    sam.locator("#draft").press("Enter")
    expect(kim.locator(".entry.note")).to_contain_text("Can you take this?")
    button(sam, "Assign").click()
    expect(button(sam, "agent2 Online")).to_be_visible()
    screenshot(sam, "inbox-assign")
    button(sam, "agent2 Online").click()
    expect(kim.locator("#head")).to_contain_text("With you")

    with connect(chat.socket_url) as socket:
        socket.send(json.dumps({"token": chat.token}))
        socket.send(json.dumps({"type": "typing"}))
        expect(kim.locator("#typing")).to_have_text("The customer is typing…")
    chat.send("Is anyone there?")
    expect(kim.get_by_role("log")).to_contain_text("Is anyone there?")
    kim.locator("#draft").press("/")
    kim.get_by_label("Filter").fill("hel")
    screenshot(kim, "inbox-saved-replies")
    kim.get_by_label("Filter").press("Enter")
    expect(kim.locator("#draft")).to_be_focused()
    kim.locator("#draft").press("Enter")
    expect(sam.get_by_role("log")).to_contain_text("Hello Ada, agent2 here.")
    screenshot(sam, "inbox-team")

    button(kim, "Resolve").click()
    kim.get_by_label("Did something go wrong?").select_option("data")
    screenshot(kim, "inbox-resolve")
    assert serious_violations(kim) == []
    button(kim, "Resolve: not needed").click()
    expect(sam.locator("#handoff")).to_contain_text(re.compile(r"Not needed\s+Bad case"))
    expect(sam.locator("#head")).to_contain_text("Closed")
    assert texts(chat, "staff") == ["Hello Ada, agent2 here."]


@pytest.mark.browser_errors("409.*/approve/")
def test_a_dialog_does_not_approve_over_a_message_that_came_in_behind_it(
    server, staff_page, screenshot
):
    chat, _ = over_the_limit(server)
    page = show(staff_page(server, "agent"), server, chat)
    button(page, "Lower…").click()
    page.get_by_label("Amount").fill("30")
    chat.send("Half would do.")
    expect(page.locator("#log")).to_contain_text("Half would do.")
    page.get_by_label("Amount").press("Control+Enter")
    expect(page.locator(".problem")).to_contain_text("has written since you last looked")
    screenshot(page, "inbox-lower")

    page.keyboard.press("Escape")
    button(page, "Lower…").click()
    page.get_by_label("Amount").fill("40")
    page.get_by_label("Amount").press("Control+Enter")
    expect(page.get_by_role("log")).to_contain_text("$40.00 has been refunded")


def test_a_refund_by_staff_closes_the_request_that_waited_for_it(server, staff_page, screenshot):
    chat, number = over_the_limit(server)
    page = show(staff_page(server, "agent"), server, chat)
    page.locator(f"#order-{number}").get_by_role("button", name="Refund…").click()
    button(page, "Review").dblclick()
    expect(page.locator(".quote")).to_contain_text("Refund to Visa ending 4242")
    screenshot(page, "inbox-refund")
    button(page, "Confirm").click()
    expect(page.get_by_role("log")).to_contain_text("$80.00 has been refunded")
    expect(button(page, "Approve and hand back")).to_have_count(0)


def test_staff_see_it_when_the_rules_void_what_they_approved(server, staff_page, screenshot):
    chat, number = over_the_limit(server)
    page = show(staff_page(server, "agent"), server, chat)
    server.shell(
        f"from orders.models import Order; Order.objects.filter(pk='{number}').update(flagged=True)"
    )
    button(page, "Approve and hand back").click()
    expect(page.locator("#decisions")).to_contain_text("This did not go through")
    screenshot(page, "inbox-voided")
    assert chat.state["control"] == "staff"


def test_staff_take_over_a_live_chat_and_cancel_an_order(server, staff_page):
    chat = server.chat("c2")
    chat.say("where is order 2001?")
    page = staff_page(server, "agent")
    page.get_by_role("link", name="With the AI").click()
    row_of(page, chat).click()
    chat.say("thanks")
    expect(page.get_by_role("log")).to_contain_text("You're welcome", timeout=5000)
    button(page, "Take over").click()
    expect(page.locator("#head")).to_contain_text("With you")
    page.locator("#order-2001 .button").click()
    expect(page.locator(".quote")).to_contain_text("Cancel order 2001 and refund $30.00?")
    button(page, "Confirm").click()
    expect(page.locator("#order-2001 summary")).to_contain_text("Cancelled")


def test_a_task_is_finished_and_a_case_is_snoozed_and_woken(server, staff_page, screenshot):
    chat = server.chat("c2")
    chat.say("Order 2003 is late and still hasn't arrived")
    chat.say("Yes, that's right")
    page = staff_page(server, "agent", timezone_id="Asia/Tokyo")
    page.get_by_role("link", name="Tasks").click()
    row_of(page, chat).click()
    expect(button(page, "Finish…")).to_be_visible()
    screenshot(page, "inbox-task")
    button(page, "Finish…").click()
    page.get_by_label("what you found").fill("It is at the depot.")
    button(page, "Send and finish").click()
    expect(row_of(page, chat)).to_have_count(0)
    assert texts(chat, "staff") == ["It is at the depot."]

    button(page, "Take over").click()
    button(page, "Snooze").click()
    page.get_by_label("Until a date").fill("2099-03-04T09:30")
    screenshot(page, "inbox-snooze")
    page.get_by_label("Until a date").press("Control+Enter")
    expect(page.locator("#head")).to_contain_text(re.compile(r"Snoozed until Mar 4, 9:30\sAM"))
    chat.send("It came!")
    expect(page.locator("#head")).to_contain_text("With you")


def test_drafts_survive_a_reload_and_stay_with_their_conversation_and_kind(server, staff_page):
    ada, ben = waiting(server, "c1"), waiting(server, "c2")
    page = show(staff_page(server, "agent"), server, ada)
    page.locator("#draft").fill("Dear Ada")
    button(page, "Private note").click()
    expect(page.locator("#draft")).to_have_value("")
    page.locator("#draft").fill("Half a note")
    expect(show(page, server, ben).locator("#draft")).to_have_value("")
    expect(show(page, server, ada).locator("#draft")).to_have_value("Half a note")
    button(page, "Reply").click()
    expect(page.locator("#draft")).to_have_value("Dear Ada")


@pytest.mark.browser_errors("net::ERR_FAILED")
def test_a_reply_whose_answer_is_lost_comes_back_and_is_not_sent_twice(server, staff_page):
    answers = []

    def lose_the_first_answer(route):
        answers.append(route.fetch())
        route.fulfill(response=answers[-1]) if answers[1:] else route.abort()

    def withhold_the_reply(route):
        """Once the conversation shows the reply, its draft is cleared and cannot be sent again."""
        answer = route.fetch()
        if "Only once" not in answer.text():
            route.fulfill(response=answer)

    chat, page = waiting(server), staff_page(server, "agent")
    page.route(f"**/admin/inbox/{chat.id}/**", withhold_the_reply)
    show(page, server, chat)
    page.route("**/messages/", lose_the_first_answer)
    page.locator("#draft").fill("Only once")
    page.locator("#draft").press("Enter")
    expect(page.locator("#toast")).to_contain_text("can't be reached")
    expect(page.locator("#draft")).to_have_value("Only once")
    with page.expect_response("**/messages/"):
        page.locator("#draft").press("Enter")
    assert texts(chat, "staff") == ["Only once"]
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("event", [{"isComposing": True}, {"keyCode": 229}])
def test_enter_in_an_input_method_sends_nothing(server, staff_page, event):
    chat = waiting(server)
    box = show(staff_page(server, "agent"), server, chat).locator("#draft")
    box.fill("nihao")
    box.dispatch_event("keydown", {"key": "Enter", **event})
    box.fill("你好")
    box.press("Enter")
    assert wait_for(lambda: texts(chat, "staff")) == ["你好"]


def test_each_message_has_its_own_direction_and_markup_stays_text(server, staff_page, screenshot):
    arabic, markup = "أين الطلب 1002 بقيمة $44.50؟", "<img src=x onerror=alert(1)> =SUM(A1)"
    chat = waiting(server, None)
    chat.send(arabic)
    chat.send(markup)
    page = show(staff_page(server, "agent"), server, chat)
    bubbles = page.locator(".entry.customer .text")
    expect(bubbles).to_have_text([arabic, markup])
    directions = bubbles.evaluate_all("all => all.map(p => getComputedStyle(p).direction)")
    assert directions == ["rtl", "ltr"]
    expect(bubbles.locator("[dir=ltr]").nth(1)).to_have_text("$44.50")
    expect(page.locator("#inbox img")).to_have_count(0)
    screenshot(page, "inbox-guest")


def test_a_case_is_found_answered_and_approved_by_keyboard_alone(server, staff_page):
    chat, number = over_the_limit(server)
    page = staff_page(server, "agent")
    expect(row_of(page, chat)).to_be_visible()
    page.keyboard.press("Alt+q")
    page.keyboard.type(number)
    expect(page.locator("#rows .row")).to_have_count(1)
    page.keyboard.press("Escape")
    page.keyboard.press("Alt+j")
    expect(page.locator("#handoff")).to_contain_text(number)

    # Only what is new may enter the log, or a screen reader would read it all out again.
    page.locator("#message-1").evaluate("node => { node.wasHere = true }")
    page.keyboard.press("Alt+r")
    page.keyboard.type("On it")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("On it")
    assert page.locator("#message-1").evaluate("node => node.wasHere")

    page.keyboard.press("Escape")
    page.keyboard.press("Alt+a")
    chat.send("Thanks")
    expect(page.get_by_role("log")).to_contain_text("Thanks")
    expect(button(page, "Approve and hand back")).to_be_focused()
    page.keyboard.press("Control+Enter")
    wait_for(lambda: chat.state["control"] == "agent")


def test_a_new_handoff_is_announced_chimed_and_shown_on_the_desktop(server, staff_page):
    page = staff_page(server, "agent")
    expect(page.locator("#tab-all")).to_be_visible()
    page.evaluate("""() => {
        window.heard = new Set();
        document.hasFocus = () => false;
        OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => heard.add("chime");
        window.Notification = class {
            static permission = "granted";
            static requestPermission() {}
            constructor(title) { heard.add(title); }
        };
    }""")
    button(page, "Desktop notifications").click()
    waiting(server)
    expect(page.locator("#announcer")).to_have_text("A customer is waiting")
    assert page.evaluate("[...heard]") == ["chime", "A customer is waiting"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_axe_finds_nothing_serious(server, staff_page, screenshot, scheme, phone):
    chat, name = over_the_limit(server)[0], f"inbox-{'phone' if phone else 'desktop'}-{scheme}"
    page = staff_page(server, "supervisor", color_scheme=scheme, **(PHONE if phone else {}))
    page.goto(f"{server.url}/admin/inbox/")

    def check(state):
        screenshot(page, f"{name}-{state}")
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    expect(page.locator(".row").first).to_be_in_viewport(ratio=1)
    check("queue")
    show(page, server, chat)
    for mode in ["Reply", "Private note"]:
        button(page, mode).click()
        page.locator("#draft").fill("I'm looking at this now.")
        page.locator("#draft").press("Enter")
    expect(page.locator(".entry.note")).to_be_visible()
    check("chat")
    if phone:
        button(page, "Details").click()
        check("details")
    page.get_by_role("button", name="Listed their orders").click()
    expect(page.locator("pre")).to_contain_text("unit_price")
    check("step")


@pytest.mark.browser_errors(NO_CONNECTION)
def test_the_inbox_catches_up_after_a_restart(server, staff_page):
    page = staff_page(server, "agent")
    expect(page.locator("#tab-all")).to_be_visible()
    server.kill()
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    server.start()
    expect(row_of(page, waiting(server))).to_be_attached()
    expect(page.get_by_text("Reconnecting…")).to_be_hidden()


def test_an_open_inbox_is_cleared_when_its_account_is_disabled(server, staff_page):
    page = show(staff_page(server, "compliance"), server, waiting(server))
    expect(page.get_by_text("Read only")).to_be_visible()
    server.shell("User.objects.filter(username='compliance').update(is_active=False)")
    expect(page).to_have_url(re.compile("/admin/login/"))


def test_the_next_conversation_follows_on_wherever_the_finished_one_went(server, staff_page):
    chats = [waiting(server, None) for _ in range(4)]
    page = staff_page(server, "agent")
    page.goto(f"{server.url}/admin/inbox/?c={chats[1].id}")
    expect(row_of(page, chats[3])).to_be_visible()
    page.locator("#draft").fill("One moment")
    page.locator("#draft").press("Enter")
    expect(row_of(page, chats[1])).not_to_have_class(re.compile("waiting"))
    button(page, "Hand back").click()
    expect(row_of(page, chats[1])).to_have_count(0)
    button(page, "Next in the queue").click()
    expect(page.locator("#head")).to_have_attribute("data-of", chats[2].id)
    page.keyboard.press("Alt+k")
    expect(page.locator("#head")).to_have_attribute("data-of", chats[0].id)


def test_words_typed_in_a_dialog_outlast_closing_it_but_not_a_week(server, staff_page):
    page = show(staff_page(server, "agent"), server, waiting(server, None))
    note = page.locator("#dialog textarea")
    button(page, "Resolve").click()
    note.fill("It misread the order number")
    page.keyboard.press("Escape")
    button(page, "Resolve").click()
    expect(note).to_have_value("It misread the order number")
    page.clock.set_system_time(datetime.now(UTC) + timedelta(days=8))
    page.reload()
    button(page, "Resolve").click()
    expect(note).to_have_value("")
