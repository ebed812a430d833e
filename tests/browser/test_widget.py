"""Chatting in the widget: cards, forms, staff, photos, and every way of typing and reading."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.widget import PHONE, open_site
from tests.servers import wait_for


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


@pytest.fixture
def widget(site, new_page):
    return site.visit(new_page()).open()


def test_a_button_sends_its_label_and_then_goes_away(widget):
    widget.panel.locator(".choices").get_by_role("button").first.click()
    option = widget.panel.locator(".options").get_by_role("button", name="1003")
    label = option.inner_text()
    option.click()
    widget.shows("1Z1003")
    expect(widget.log.locator(".customer .bubble").last).to_have_text(label)
    expect(option).to_have_count(0)


def test_a_declined_card_says_so_and_loses_its_buttons(widget):
    widget.say("the lamp in order 1005 arrived broken, refund it", until="Replace it instead")
    widget.button("No thanks").click()
    expect(widget.log.locator(".state")).to_have_text("Declined")
    expect(widget.panel.locator(".scroller").get_by_role("button")).to_have_count(0)


def test_a_typed_yes_confirms_the_card_on_screen(site, new_page):
    widget = site.visit(new_page(), "c2").open().say("cancel order 2001", until="No thanks")
    widget.say("yes", until="is cancelled")


def test_the_address_form_comes_back_filled_in_until_it_is_complete(widget, screenshot):
    widget.say("change the delivery address of order 1002")
    field = widget.page.get_by_label
    typed = {"Street address": "4 Pine St", "City": "Salem", "Postcode": "97301"}
    for label, value in typed.items():
        field(label).fill(value)
    widget.button("Use this address").click()
    widget.shows("needs its state or province")
    expect(field("State or region")).to_have_attribute("aria-invalid", "true")
    expect(field("Street address")).to_have_value("4 Pine St")
    screenshot(widget.page, "widget-address-to-mend")
    field("State or region").fill("OR")
    widget.button("Use this address").click()
    expect(widget.log.locator(".confirm")).to_contain_text("4 Pine St, Salem, OR 97301")


def test_a_request_without_a_card_can_be_withdrawn(widget):
    widget.say("the throw in order 1004 arrived damaged, refund it")
    widget.button("Withdraw").click()
    widget.shows("The request was withdrawn")
    expect(widget.button("Withdraw")).to_have_count(0)


def test_a_waiting_guest_leaves_an_address_and_sees_that_messages_arrive(site, new_page):
    widget = site.visit(new_page(), None).open().ask_for_person()
    widget.say("It's about my parcel", until="Delivered to the team")
    widget.page.get_by_label("e-mail address").fill("guest@example.org")
    widget.button("Save").click()
    widget.shows("we'll write to guest@example.org")
    expect(widget.button("Save")).to_have_count(0)


def test_a_reply_reaches_a_customer_who_is_in_a_second_conversation(widget):
    waiting = widget.ask_for_person().id
    widget.button("Ask something else meanwhile").click()
    widget.say("where is order 1003", until="1Z1003")
    widget.button("Close chat").click()
    widget.staff_write("Hello, I'm here now", waiting)
    expect(widget.button("Open chat")).to_have_text("1")
    widget.page.reload()
    expect(widget.button("Open chat")).to_have_accessible_description("Unread messages: 1")
    widget.open().shows("Hello, I'm here now")
    widget.button("Close chat").click()
    expect(widget.button("Open chat")).to_have_text("")


def test_a_resolved_conversation_is_rated_once(widget):
    widget.ask_for_person().staff_do("resolve")
    widget.page.get_by_role("radio", name="5 out of 5").check()
    widget.button("Submit rating").click()
    widget.shows("Thank you for your rating")
    widget.page.reload()
    widget.shows("Resolved")
    expect(widget.page.get_by_role("radio")).to_have_count(0)


def test_a_resolved_conversation_asks_for_nothing_on_later_pages(site, widget):
    widget.ask_for_person().staff_do("resolve")
    wait_for(lambda: '"over":true' in widget.stored)
    widget.button("Close chat").click()
    site.visit(widget.page).page.wait_for_load_state("networkidle")
    fetched = widget.page.evaluate("performance.getEntriesByType('resource').map(e => e.name)")
    assert fetched == [f"{site.server.url}/widget.js"]


@pytest.mark.browser_errors("400.*/photos/")
def test_a_photo_is_shown_and_a_file_that_is_none_is_explained(widget, tmp_path, screenshot):
    Image.radial_gradient("L").resize((800, 600)).save(photo := tmp_path / "mug.png")
    (fake := tmp_path / "fake.jpg").write_text("not a photo")
    widget.say("where is order 1003", until="1Z1003")
    with widget.page.expect_file_chooser() as chooser:
        widget.button("Attach a photo").click()
    chooser.value.set_files([photo, fake])
    expect(widget.log.get_by_role("img", name="Photo")).to_have_attribute("width", "600")
    expect(widget.page.get_by_role("alert")).to_contain_text("JPEG, PNG, WebP or HEIC")
    screenshot(widget.page, "widget-photo")


def test_a_message_that_is_too_long_stays_in_the_box_with_the_limit(widget):
    widget.say("x" * 4001)
    expect(widget.page.get_by_role("alert")).to_contain_text("4000 characters")
    expect(widget.box).to_have_value("x" * 4001)


def test_a_long_reply_opens_at_its_start_and_what_follows_is_not_yet_seen(site, new_page):
    widget = site.visit(new_page(**PHONE)).open().ask_for_person()
    widget.staff_write("\n".join(f"Step {n}" for n in range(60)))
    widget.staff_write("That's all")
    expect(widget.button("New messages")).to_be_visible()
    expect(widget.log.locator(".staff .who").first).to_be_in_viewport()
    with widget.page.expect_request("**/messages/") as sent:
        widget.say("ok")
    assert sent.value.post_data_json["seen"] == 2


@pytest.mark.parametrize("mark", [{"isComposing": True}, {"keyCode": 229}], ids=str)
def test_the_enter_that_picks_an_input_methods_candidate_sends_nothing(widget, mark):
    """Field fault 25."""
    widget.box.fill("你好")
    widget.box.dispatch_event("keydown", {"key": "Enter"} | mark)
    expect(widget.box).to_have_value("你好")
    widget.box.dispatch_event("keydown", {"key": "Enter"})
    expect(widget.log.locator(".customer .bubble")).to_have_text(["你好"])


def test_direction_is_set_for_each_message_and_numbers_read_left_to_right(widget, screenshot):
    """Field fault 26."""
    widget.ask_for_person().say("أين طلبي #1002-17 بسعر $14.50 من فضلك", until="Delivered")
    widget.staff_write("On its way")
    arabic, english = widget.bubbles.nth(1), widget.bubbles.nth(2)
    expect(arabic).to_have_css("direction", "rtl")
    expect(english).to_have_css("direction", "ltr")
    as_drawn = arabic.evaluate("""bubble => {
        const walker = document.createTreeWalker(bubble, NodeFilter.SHOW_TEXT), letters = [];
        while (walker.nextNode()) [...walker.currentNode.data].forEach((letter, index) => {
            const range = new Range();
            range.setStart(walker.currentNode, index);
            range.setEnd(walker.currentNode, index + 1);
            const { x, y } = range.getBoundingClientRect();
            letters.push({ letter, x, y });
        });
        return letters.sort((a, b) => a.y - b.y || a.x - b.x).map(({ letter }) => letter).join("");
    }""")
    screenshot(widget.page, "widget-arabic")
    assert set(re.findall(r"[#$\d.-]+", as_drawn)) == {"#1002-17", "$14.50"}


def test_the_keyboard_alone_confirms_a_card_and_only_new_messages_are_announced(site, new_page):
    """Field fault 27."""
    widget = site.visit(new_page())
    keys = widget.page.keyboard
    for key in ["Tab", "Tab", "Enter"]:
        keys.press(key)
    expect(widget.box).to_be_focused()
    keys.type("one mug in order 1001 arrived broken, refund please\n")
    expect(widget.button("Confirm")).to_be_visible()
    widget.log.evaluate("""log => new MutationObserver(changes => {
        const added = changes.flatMap(change => [...change.addedNodes]);
        const spoken = added.filter(node => !node.parentElement?.closest("[aria-hidden=true]"));
        if (log.ariaLive === "polite") log.heard = [log.heard, ...spoken.map(n => n.textContent)].join(" ");
    }).observe(log, { childList: true, subtree: true })""")
    for name in ["Replace it instead", "No thanks", "Confirm"]:
        keys.press("Shift+Tab")
        expect(widget.button(name)).to_be_focused()
    keys.press("Enter")
    widget.shows("has been refunded")
    heard = widget.log.evaluate("log => log.heard")
    assert ("has been refunded" in heard, "arrived broken" in heard) == (True, False)
    expect(widget.box).to_be_focused()
    keys.press("Escape")
    expect(widget.button("Open chat")).to_be_focused()


def test_markup_stays_text_and_only_web_addresses_from_the_shop_become_links(widget):
    """Field fault 28."""
    markup = "<img src=x onerror=alert(1)> =SUM(A1) javascript:alert(1) https://shop.example/a?b=1."
    widget.ask_for_person().say(markup, until="Delivered").staff_write(markup)
    expect(widget.bubbles.filter(has_text="SUM")).to_have_text([markup, markup])
    expect(widget.log.locator("img")).to_have_count(0)
    expect(widget.log.get_by_role("link")).to_have_attribute("href", "https://shop.example/a?b=1")


def test_a_chinese_page_gets_a_chinese_chat_in_an_english_browser(site, new_page, screenshot):
    widget = site.visit(new_page(locale="en-US"), page_lang="zh-CN")
    widget.button("打开在线客服").click()
    widget.button("申请退货").click()
    widget.shows("请问是哪一笔订单？")
    box = widget.page.get_by_role("textbox", name="消息")
    box.fill("1005的台灯")
    box.press("Enter")
    widget.button("不想要了").click()
    expect(widget.log.locator(".confirm")).to_contain_text("是否退回订单 1005")
    screenshot(widget.page, "widget-chinese")
    widget.button("不用了").click()
    expect(widget.log.locator(".state")).to_have_text("已拒绝")
