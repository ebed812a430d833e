"""A customer asks to be erased, a supervisor does it, and compliance can still tell what happened."""

import csv
from base64 import b32decode

from django_otp.oath import totp
from playwright.sync_api import expect

from tests.servers import PASSWORD, wait_for


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def test_from_a_request_in_the_chat_to_an_erased_and_verified_trail(server, staff_page, screenshot):
    chat = server.chat("c1")
    for text in ["cancel order 1002", "yes", "delete my data", "yes"]:
        chat.say(text)

    auditor = staff_page(server, "compliance")
    auditor.goto(f"{server.url}/admin/audit/event/")
    auditor.get_by_text("Filters").first.click()
    auditor.locator("[name=order]").fill("1002")
    screenshot(auditor, "trail-filters")
    auditor.get_by_role("button", name="Apply Filters").click()
    auditor.wait_for_url(lambda url: "order=1002" in url)
    screenshot(auditor, "trail")
    with download(auditor, "Export as CSV").open(encoding="utf-8-sig") as file:
        assert {row["order"] for row in csv.DictReader(file)} == {"1002"}
    checkpoint = download(auditor, "Download a signed checkpoint")
    auditor.get_by_role("link", name="Replay").first.click()
    auditor.get_by_text("What the shop said would happen").click()
    expect(auditor.locator("details[open]")).to_contain_text("Visa ending 4242")
    screenshot(auditor, "replay")

    supervisor = staff_page(server, "supervisor")
    supervisor.goto(f"{server.url}/admin/inbox/?c={chat.id}")
    supervisor.get_by_role("button", name="Finish…").click()
    expect(supervisor.get_by_role("link", name="Review and erase")).to_be_visible()
    screenshot(supervisor, "erasure-task")
    supervisor.get_by_role("link", name="Review and erase").click()
    assert download(supervisor, "Download their data").read_bytes().startswith(b"PK")
    supervisor.get_by_label("I understand").check()
    screenshot(supervisor, "privacy")
    supervisor.get_by_role("button", name="Erase their data").click()
    expect(supervisor.get_by_text("Their data has been erased.")).to_be_visible()

    files = list(server.folder.glob("db.sqlite3*"))
    wait_for(lambda: not any(b"ada@example.com" in file.read_bytes() for file in files), 90)

    auditor.reload()
    expect(auditor.locator("#content")).to_contain_text("Typed yes")
    expect(auditor.locator("#content")).not_to_contain_text("Visa")
    screenshot(auditor, "replay-erased")
    assert "intact" in server.run("verify_audit", "--checkpoint", checkpoint)
    assert "Traceback" not in server.log.read_text()


def test_two_step_sign_in_from_the_account_menu(server, staff_page, new_page, screenshot):
    page = staff_page(server, "agent2")
    page.locator("#nav-sidebar, .sidebar, #page").get_by_text("agent2").first.click()
    page.get_by_role("link", name="Two-step sign-in").click()
    key = b32decode(page.locator("#key").inner_text())
    screenshot(page, "two-step")
    page.get_by_label("Code").and_(page.locator("input")).fill(f"{totp(key):06}")
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_text("Two-step sign-in is on")).to_be_visible()

    page = new_page()
    page.goto(f"{server.url}/admin/inbox/")
    page.get_by_label("Username").fill("agent2")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Code").fill(f"{totp(key, drift=1):06}")
    screenshot(page, "sign-in-code")
    page.keyboard.press("Enter")
    expect(page.locator("#inbox")).to_be_visible()
