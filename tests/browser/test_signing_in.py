"""Required two-step sign-in and the last owner, against a real server."""

from base64 import b32decode

from django_otp.oath import totp
from playwright.sync_api import expect
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.browser.inbox import button, serious_violations
from tests.servers import PASSWORD, Server


def socket_opens(server, page):
    cookies = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())
    url = f"{server.url.replace('http', 'ws')}/ws/inbox/"
    try:
        with connect(url, origin=server.url, additional_headers={"Cookie": cookies}) as socket:
            return "changed" in socket.recv(10)
    except WebSocketException:
        return False


def give_password(page, name):
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(PASSWORD)
    page.locator("[name=password]").press("Enter")


def give_code(page, code):
    page.get_by_label("Code from your authenticator app").fill(code)
    page.keyboard.press("Enter")


def test_a_shop_goes_public_and_its_owner_enrols_then_uses_a_recovery_code(
    tmp_path, staff_page, new_page, screenshot
):
    with Server(tmp_path) as server:
        page = staff_page(server, "owner")
        page.goto(f"{server.url}/admin/password_change/")
        assert socket_opens(server, page)
        server.kill()
        server.env["COUNTERHAND_URL"] = "http://help.shop.example"  # only ever a name here
        server.start()
        assert not socket_opens(server, page)
        assert server.api("agent").get("/api/v1/escalations/").status_code == 200

        page.goto(f"{server.url}/admin/inbox/")
        give_password(page, "owner")
        expect(page.get_by_role("heading", name="Set up two-step sign-in")).to_be_visible()
        screenshot(page, "two-step-enrol")
        assert serious_violations(page) == []
        assert not socket_opens(server, page)
        give_code(page, f"{totp(b32decode(page.locator('#key').inner_text())):06}")
        expect(page.locator("#recovery-codes li")).to_have_count(10)
        expect(page.get_by_text("have yet to set it up: agent, agent2, supervisor")).to_be_visible()
        screenshot(page, "two-step-codes")
        codes = page.locator("#recovery-codes li").all_inner_texts()
        page.get_by_role("link", name="I have saved them").click()
        expect(page.locator("#tab-all")).to_be_visible()
        assert socket_opens(server, page)

        page = new_page()
        page.goto(f"{server.url}/admin/two-step/")
        give_password(page, "owner")
        expect(page.get_by_text("Or one of your recovery codes")).to_be_visible()
        give_code(page, codes[0])
        expect(page.get_by_text("9 recovery codes left")).to_be_visible()
        screenshot(page, "two-step-on")

        page.goto(f"{server.url}/admin/auth/user/?q=owner")
        page.locator("#result_list").get_by_role("link", name="owner").click()
        page.locator("[name=is_active]").uncheck()
        button(page, "Save").click()
        expect(page.get_by_text("no owner could sign in")).to_be_visible()
        screenshot(page, "last-owner")
        page.goto(page.url.split("change/")[0] + "delete/")
        expect(page.get_by_text("no owner could sign in")).to_be_visible()
        screenshot(page, "last-owner-delete")
