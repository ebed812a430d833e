"""The inbox in Chromium, against a real server. Customers are at the HTTP API and its socket."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.cast import order, store_data
from tests.servers import Server, wait_for

THROWS = [str(number) for number in range(5001, 5009)]
PHONE = {"viewport": {"width": 390, "height": 780}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Cy has an 80.00 throw for each test that needs a refund over the limit."""
    store = store_data()
    store["orders"] += [order(n, "delivered", {"THROW": 1}, customer="c3") for n in THROWS]
    with Server(tmp_path_factory.mktemp("inbox"), store=store) as running:
        yield running


def waiting(server, customer="c1"):
    chat = server.chat(customer)
    chat.http.post("person/").raise_for_status()
    return chat


def over_the_limit(server):
    chat, number = server.chat("c3"), THROWS.pop()
    state = chat.say(f"The throw in order {number} arrived torn. I want a refund.")
    assert state["control"] == "waiting"
    return chat, number


def show(page, server, chat):
    page.goto(f"{server.url}/admin/inbox/?c={chat.id}")
    expect(page.locator("#head")).to_have_attribute("data-of", chat.id)
    return page


def row_of(page, chat):
    return page.locator(f'#rows [data-open="{chat.id}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def texts(chat, author=None):
    return [m["text"] for m in chat.state["messages"] if author in (None, m["author"])]


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    return [(v["id"], node["html"][:160]) for v in serious for node in v["nodes"]]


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
    expect(page.locator("#decisions")).to_contain_text("over the limit")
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
