"""Typing in the inbox changes nothing, and the keyboard alone can still do all the work."""

import random
from functools import cache
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.inbox import button, serious_violations, show, texts, waiting
from tests.cast import AWAY, order, store_data
from tests.servers import Server, wait_for

NUMBERS = [str(number) for number in range(6001, 6012)]
SENTENCES = [
    "That is fine, thanks\n",
    "Hello there\n",
    " \n \n",
    "\n\n ok\n",
    "\t \t\n\t \t\n",
    "a\n",
    "can I see a photo? Sorry\n",
    "just 30\n\n",
    "Name:\tAda\t\n\tyes \n",
    "/ he\n\nfine\n",
]
FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]"
# Gives the nth control the focus, as a click or Tab might have left it.
FOCUS = """([within, selector, n]) => {
    const all = [...document.querySelectorAll(`${within} :is(${selector})`)];
    const control = all.filter((each) => each.checkVisibility() && each.id !== "draft")[n];
    control?.focus();
    return control?.outerHTML.slice(0, 160);
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = store_data()
    for n in NUMBERS:
        own = {"address": AWAY | {"line1": f"{n} Oak Road"}}
        store["customers"].append(
            store["customers"][2] | own | {"id": f"b{n}", "email": f"{n}@cy.example"}
        )
        store["orders"].append(order(n, "delivered", {"THROW": 1}, customer=f"b{n}", **own))
    with Server(tmp_path_factory.mktemp("typing"), store=store) as running:
        running.shell(
            "from escalations.models import SavedReply;"
            "SavedReply.objects.create(title='Hello', text='Hello {first_name}')"
        )
        yield running


def approval(server):
    number = NUMBERS.pop()
    chat = server.chat(f"b{number}")
    state = chat.say(f"The throw in order {number} arrived torn. I want a refund.")
    assert state["control"] == "waiting"
    return chat


@cache  # a parcel is traced once
def task(server):
    chat = server.chat("c2")
    chat.say("Order 2003 is late and still hasn't arrived")
    chat.say("Yes, that's right")
    return chat


def with_the_agent(server):
    chat = server.chat("c2")
    chat.say("where is order 2001?")
    return chat


def handed_back(server):
    chat, api = waiting(server, None), server.api("agent")
    case = api.get(f"/api/v1/escalations/?conversation={chat.id}").json()["results"][0]
    api.post(f"/api/v1/escalations/{case['id']}/hand-back/", json={}).raise_for_status()
    return chat


def writes_of(page):
    """Every request that could change something. A quote only says what would happen."""
    writes = []

    def note(request):
        if request.method != "GET" and not request.url.endswith("/quotes/"):
            writes.append(urlsplit(request.url).path)

    page.on("request", note)
    return writes


def stay_in_the_inbox(page):
    """Enter on a link would end the run on another page, or in another conversation."""
    page.evaluate("""() => addEventListener("click", (event) => {
        if (event.target.closest("a, #next")) event.preventDefault(), event.stopPropagation();
    }, true)""")


def close_dialogs(page):
    page.evaluate("document.querySelectorAll('dialog').forEach((each) => each.close())")


@pytest.mark.parametrize(
    ("start", "words"),
    [(approval, "That is "), (lambda server: waiting(server, None), "Hello there ")],
    ids=["approval", "handoff"],
)
def test_words_typed_without_clicking_the_reply_box_become_a_draft(
    server, staff_page, screenshot, start, words
):
    chat = start(server)
    before = chat.state
    page = show(staff_page(server, "agent"), server, chat)
    page.keyboard.type(f"{words}\n", delay=60)
    assert chat.settled() == before
    expect(page.locator("#draft")).to_have_value(f"{words}\n")
    expect(page.locator("#toast")).to_contain_text("Not sent yet")
    screenshot(page, "inbox-stray-typing")

    page.keyboard.press("Control+Enter")
    assert wait_for(lambda: texts(chat, "staff")) == [words.strip()]
    page.keyboard.type("One moment\n")
    wait_for(lambda: texts(chat, "staff") == [words.strip(), "One moment"])


@pytest.mark.parametrize("start", [approval, task, with_the_agent, handed_back])
def test_typing_changes_nothing_whichever_control_has_the_focus(server, staff_page, start):
    chat = start(server)
    before, chance = chat.state, random.Random(8)
    page = show(staff_page(server, "supervisor"), server, chat)
    writes = writes_of(page)
    stay_in_the_inbox(page)
    places = 0
    for within in [".bar", ".chat-pane", "#brief", "#orders"]:
        n = 0
        while control := page.evaluate(FOCUS, [within, FOCUSABLE, n]):
            for words in [" ", "\n", *chance.sample(SENTENCES, 2)]:
                page.evaluate(FOCUS, [within, FOCUSABLE, n])
                page.keyboard.type(words)
                close_dialogs(page)
                assert writes == [], (control, words)
            n, places = n + 1, places + 1
    assert places > 10
    assert chat.settled() == before


@pytest.mark.parametrize(
    ("start", "openers"),
    [
        (approval, ["Lower…", "Reject…", "Assign", "Snooze", "Refund…", "Start a return…"]),
        (approval, ["Assess this handoff…"]),
        (lambda server: waiting(server, None), ["Resolve"]),
        (task, ["Finish…"]),
        (with_the_agent, ["Cancel the order…"]),
    ],
    ids=["decisions", "assess", "resolve", "task", "cancel"],
)
def test_typing_changes_nothing_from_any_place_in_a_dialog(server, staff_page, start, openers):
    chat = start(server)
    before, chance = chat.state, random.Random(8)
    page = show(staff_page(server, "supervisor"), server, chat)
    writes, dialog = writes_of(page), page.locator("#dialog")
    stay_in_the_inbox(page)

    def type_from(opener, n, words):
        if not dialog.is_visible():
            button(page, opener).first.click()
            expect(dialog).to_be_visible()
        control = page.evaluate(FOCUS, ["#dialog", FOCUSABLE, n])
        if control:
            page.keyboard.type(words)
        assert writes == [], (opener, control, words)
        return control

    for opener in openers:
        n = 1  # the first is Close
        while all(type_from(opener, n, w) for w in [" ", "\n", chance.choice(SENTENCES)]):
            n += 1
        assert n > 1
        close_dialogs(page)
    assert chat.settled() == before


def test_tabbing_through_the_whole_page_with_enter_and_words_changes_nothing(server, staff_page):
    chat = approval(server)
    before = chat.state
    page = show(staff_page(server, "agent"), server, chat)
    writes = writes_of(page)
    stay_in_the_inbox(page)
    page.locator("#draft").click()
    chance = random.Random(15)
    for _ in range(60):
        key = chance.choice(["Tab", "Shift+Tab"])
        for _ in range(chance.randint(1, 6)):
            page.keyboard.press(key)
        page.keyboard.type(chance.choice([" ", "\n", "ok\n", "Hi \n"]))
        page.keyboard.press(chance.choice(["Escape", "Shift+Enter", "Shift+Space"]))
    assert writes == []
    assert chat.settled() == before


def tab_to(page, control):
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {control}")


def test_the_keyboard_alone_claims_rejects_refunds_and_resolves(server, staff_page, screenshot):
    chat = approval(server)
    page = show(staff_page(server, "agent"), server, chat)
    keys = page.keyboard
    keys.press("Alt+i")
    expect(page.locator("#shortcuts")).to_contain_text("Ctrl+Enter")
    screenshot(page, "inbox-shortcuts")
    assert serious_violations(page) == []
    keys.press("Escape")

    keys.press("Alt+c")
    keys.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Press Ctrl+Enter")
    keys.press("Control+Enter")
    expect(page.locator("#head")).to_contain_text("With you")

    tab_to(page, button(page, "Reject…"))
    keys.press("Enter")
    expect(page.get_by_label("Tell the customer why")).to_be_focused()
    keys.type("I will refund it myself.")
    keys.press("Meta+Enter")
    expect(page.get_by_role("log")).to_contain_text("I will refund it myself.")

    tab_to(page, button(page, "Refund…"))
    keys.press("Space")
    expect(button(page, "Review")).to_be_visible()
    keys.down("Control")
    keys.down("Enter")
    expect(button(page, "Confirm")).to_be_visible()
    writes = writes_of(page)
    keys.down("Enter")  # it is still held
    keys.up("Enter")
    keys.up("Control")
    keys.press("Enter")
    expect(page.locator(".problem")).to_contain_text("Nothing was changed")
    screenshot(page, "inbox-needs-confirming")
    assert writes == []
    keys.press("Control+Enter")
    expect(page.get_by_role("log")).to_contain_text("$80.00 has been refunded")

    keys.press("Alt+e")
    expect(button(page, "Resolve: needed")).to_be_focused()
    keys.press("Control+Enter")
    wait_for(lambda: chat.state["control"] == "closed")


def test_a_letter_that_option_or_altgr_types_in_the_reply_box_is_no_shortcut(server, staff_page):
    page = show(staff_page(server, "agent"), server, approval(server))
    box = page.locator("#draft")
    box.click()
    box.dispatch_event("keydown", {"key": "ą", "code": "KeyA", "altKey": True})
    box.dispatch_event("keydown", {"key": "a", "code": "KeyA", "altKey": True, "ctrlKey": True})
    expect(box).to_be_focused()
    box.press("Escape")
    page.locator("body").dispatch_event("keydown", {"key": "å", "code": "KeyA", "altKey": True})
    expect(button(page, "Approve and hand back")).to_be_focused()
