"""The main job, start to end, as people meet it. It runs on the demo, and on the scaled-out set-up."""

import json
import re

import pytest
from playwright.sync_api import expect

from demo.shop import demo_store
from tests.cast import identity
from tests.servers import PASSWORD, POSTGRES, Server, wait_for


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "demo") as running:
        running.password = re.search(r"Password +(\S+)", running.log.read_text())[1]
        yield running


@pytest.fixture
def shop(request, tmp_path):
    """The demo or, where there is PostgreSQL, the demo's data under `serve` and `worker`."""
    if not POSTGRES:
        yield request.getfixturevalue("demo")
        return
    with Server(tmp_path, store=json.loads(demo_store().model_dump_json())) as running:
        running.password = PASSWORD
        yield running


class Shopper:
    def __init__(self, page, server):
        self.page, self.log = page, page.get_by_role("log")
        if server.command == "demo":
            page.goto(server.url)
        else:
            page.goto(f"{server.url}/admin/login/")  # any page of that origin will do
            page.set_content(f'<script src="/widget.js" data-identity="{identity("c1")}"></script>')
        self.press("Open chat")

    def press(self, name, until=None):
        self.page.get_by_role("button", name=name, exact=True).last.click()
        if until:
            expect(self.log).to_contain_text(until)

    def say(self, text, until):
        box = self.page.get_by_role("textbox", name="Message")
        box.fill(text)
        box.press("Enter")
        expect(self.log).to_contain_text(until)


def hand_back(staff, shopper, reason, times):
    row = staff.locator("#rows [data-open]").filter(has_text=reason)
    row.click()
    expect(staff.locator("#handoff")).to_contain_text(reason)
    staff.get_by_role("button", name="Hand back", exact=True).click()
    expect(shopper.log.get_by_text("You're back with the AI assistant")).to_have_count(times)


def test_from_a_question_to_the_audit_trail(shop, new_page, staff_page, screenshot):
    maya = Shopper(new_page(), shop)
    staff = staff_page(shop, "agent", shop.password)

    maya.say("hey wheres my keybord, ordered it days ago", until="1Z999AA10123451003")
    screenshot(maya.page, "1-status")

    maya.say("pls cancel the sweater order", until="Cancel order 1002 and refund $84.50?")
    screenshot(maya.page, "2-cancel")
    maya.press("Confirm", until="Order 1002 is cancelled")
    maya.say("and cancel 1003 too", until="Order 1003 has already shipped")

    maya.say("my mug turned up cracked, i want my money back", until="Refund $14.50 on order 1001?")
    maya.press("Confirm", until="$14.50 has been refunded")
    maya.say("the throw arrived ripped. refund please", until="specialist")
    screenshot(maya.page, "3-handoff")

    staff.locator("#rows [data-open]").filter(has_text="Refund $80.00 on order 1004").click()
    expect(staff.locator("#handoff")).to_contain_text("the throw arrived ripped")
    staff.locator("#draft").fill("Sorry about the throw, Maya. One moment.")
    staff.locator("#draft").press("Enter")
    expect(maya.log).to_contain_text("Sorry about the throw, Maya.")
    maya.say("thanks!", until="thanks!")
    expect(staff.get_by_role("log")).to_contain_text("thanks!")
    screenshot(staff, "4-inbox")
    staff.get_by_role("button", name="Approve and hand back").click()
    expect(maya.log).to_contain_text("$80.00 has been refunded")
    expect(maya.log).to_contain_text("You're back with the AI assistant")
    maya.say("has the refund for the throw gone through?", until="on order 1004 was refunded")
    screenshot(maya.page, "4-handed-back")

    maya.say("I want a person", until="I want a person")
    hand_back(staff, maya, "Asked for a person", times=2)
    maya.say("asdf", until="I didn't catch that")
    maya.say("zzz blorp", until="I'm not getting this right")
    maya.say("fnord wibble", until="fnord wibble")
    hand_back(staff, maya, "Getting nowhere", times=3)

    compliance = staff_page(shop, "compliance", shop.password)
    compliance.goto(f"{shop.url}/admin/audit/event/?q=c1&all=")
    screenshot(compliance, "6-audit")
    rows = compliance.locator("#result_list tr")
    for words in [
        ("Looked something up", "list_orders"),
        ("Confirmed the action", "cancel_order", "1002"),
        ("Was refused", "1003", "ORDER_ALREADY_SHIPPED"),
        ("Finished the action", "issue_refund", "1001"),
        ("Held the action", "1004", "refund_per_order"),
        ("Staff agent", "Sorry about the throw"),
        ("Staff agent", "Approved the action", "1004"),
        ("Staff agent", "Handed back"),
        ("Handed off", "customer_request"),
        ("Handed off", "no_progress"),
    ]:
        expect(rows.filter(has_text=re.compile(".*".join(words), re.S)).first).to_be_visible()
    rows.filter(has_text="Approved the action").get_by_role("link").first.click()
    expect(compliance.locator("#content")).to_contain_text(re.compile(r"Approver\s*agent"))
    expect(compliance.locator("[name=_save], a[href$='/delete/']")).to_have_count(0)
    screenshot(compliance, "6-event")
    assert "Traceback" not in shop.log.read_text()


def test_a_return_gets_a_slip_and_is_refunded_once_received(demo, new_page, staff_page, screenshot):
    maya = Shopper(new_page(), demo)
    maya.say("right side of my headphones keeps cutting out, want to send them back", "Return 1 ×")
    maya.press("Book a pickup instead", until="Which day")
    maya.say("the first one", until="Pickup")
    expect(maya.log).to_contain_text("No longer valid")
    maya.press("Confirm", until="is set up")
    screenshot(maya.page, "return")
    with maya.page.context.expect_page() as opened:
        maya.log.get_by_role("link", name="Print the return slip").click()
    expect(opened.value.get_by_role("img", name="Barcode")).to_be_visible()
    screenshot(opened.value, "return-slip")
    opened.value.evaluate("window.print = () => { document.title = 'Printed' }; null")
    opened.value.wait_for_load_state()
    opened.value.get_by_role("button", name="Print").click()
    expect(opened.value).to_have_title("Printed")

    staff = staff_page(demo, "agent", demo.password)
    staff.goto(f"{demo.url}/admin/orders/return/")
    staff.locator("tr", has_text="1005").locator("[name=_selected_action]").check()
    staff.locator("[name=action]").select_option("receive")
    screenshot(staff, "returns-admin")
    staff.locator("button[name=index]").click()
    expect(maya.log).to_contain_text("$129.00 has been refunded")


def test_a_guest_proves_who_they_are_and_checks_out(demo, new_page, screenshot):
    page = new_page()
    page.goto(demo.url)
    page.locator("#persona").select_option(
        label=page.locator("#persona option", has_text="uest").last.inner_text()
    )
    page.get_by_role("button", name="Switch").click()
    guest = Shopper(page, demo)
    guest.say("add two green stoneware mugs to my cart", until="e-mail address")
    guest.say("maya@example.com", until="6-digit code")
    mailbox = page.context.new_page()
    code = wait_for(
        lambda: re.search(r"code is (\d{6})", mailbox.goto(f"{demo.url}/mailbox/").text())
    )[1]
    guest.say(code, until="2 × Stoneware Mug (Green)")
    expect(guest.log).not_to_contain_text(code)

    signed_in = new_page()
    signed_in.goto(f"{demo.url}/cart/")
    expect(signed_in.locator("#cart")).to_contain_text("Stoneware Mug")

    guest.say("check out with my visa", until="Place your order for $34.00?")
    screenshot(page, "checkout")
    guest.press("Confirm", until="$34.00 was charged to Visa ending 4242")
    signed_in.goto(f"{demo.url}/orders/")
    expect(signed_in.locator("#orders")).to_contain_text("CH1001")
