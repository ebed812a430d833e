"""The dashboard, the review queue, the bad cases and the policy's preview, in Chromium."""

import json

from playwright.sync_api import expect

from tests.browser.inbox import PHONE, button, serious_violations


def look_at(pages, screenshot, name):
    for device, page in pages.items():
        screenshot(page, f"{name}-{device}")
        assert serious_violations(page) == [], (name, device)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (name, device)


def test_from_an_empty_dashboard_to_a_miss_its_export_and_a_new_policy(
    server, staff_page, screenshot
):
    page = staff_page(server, "supervisor")
    pages = {"desktop": page, "phone": staff_page(server, "owner", color_scheme="dark", **PHONE)}
    expect(page.locator("#missed")).to_contain_text("Not known yet")
    look_at(pages, screenshot, "dashboard-empty")

    server.chat("c2").say("Do you price match?")
    server.shell("from support.models import Conversation as C; C.objects.update(control='closed')")
    held = server.chat("c1")
    held.say("The throw in order 1004 arrived torn. I want a refund.")
    for each in pages.values():
        each.locator("#missed").get_by_role("link", name="Review queue").click()
        expect(each.locator("#drawn")).to_contain_text("Do you price match?")
    look_at(pages, screenshot, "review")
    page.get_by_label("Note for the bad case").fill("Wanted a deal")
    button(page, "It should have been handed off").click()
    expect(page.locator("#drawn")).to_contain_text("Nothing to review")
    screenshot(page, "review-empty")

    page.goto(f"{server.url}/admin/inbox/?c={held.id}")
    button(page, "Approve and hand back").click()
    button(page, "Not needed").click()
    expect(page.locator("#was-needed")).to_have_count(0)
    for each in pages.values():
        each.goto(f"{server.url}/admin/")
        expect(each.locator("#missed")).to_contain_text("1 of 1 reviewed")
        expect(each.locator("#false-alarms")).to_contain_text("1 / 1")
    look_at(pages, screenshot, "dashboard")

    page.get_by_role("link", name="1 bad case to fix").click()
    page.get_by_role("link", name="Bad case 1").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Export for simulate").click()
    script = json.loads(saved.value.path().read_text())
    assert (script["turns"], script["expect"]) == (["Do you price match?"], {"handed_off": True})

    for each in pages.values():
        each.goto(f"{server.url}/admin/support/policy/2/change/")
        each.locator("[name=refund_per_order]").fill("90")
        button(each, "Preview on the last 30 days").click()
        expect(each.locator("#preview")).to_contain_text("Refund $80.00 on order 1004")
    look_at(pages, screenshot, "preview")
    button(page, "Save").click()
    expect(page.get_by_text("Policy, version 3 is now in force.")).to_be_visible()
