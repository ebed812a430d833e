"""A real server whose Claude drips its answers for ever."""

from playwright.sync_api import expect

from tests.dripping import Dripper
from tests.servers import Server


def test_customers_are_answered_and_a_supervisor_sees_that_claude_is_gone(
    tmp_path, staff_page, screenshot
):
    claude = {"ANTHROPIC_API_KEY": "key", "COUNTERHAND_MODEL_TIMEOUT": "1"}
    with (
        Dripper("body") as peer,
        Server(tmp_path, ANTHROPIC_BASE_URL=peer.url, **claude) as server,
    ):
        with peer.hung_up_on():
            for _ in range(4):
                assert "1Z1003" in server.chat().say("where is order 1003")["messages"][-1]["text"]
        assert peer.calls == 3
        page = staff_page(server, "supervisor")
        for name in ("dashboard", "inbox"):
            page.goto(f"{server.url}/admin/{name}/")
            expect(page.locator(".outage")).to_contain_text(
                "Calls to claude-sonnet-5-6 are failing"
            )
            screenshot(page, f"outage-{name}")
