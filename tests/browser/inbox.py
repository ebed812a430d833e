"""Finds and checks things on the staff's pages."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 780}}


def waiting(server, customer="c1"):
    chat = server.chat(customer)
    chat.http.post("person/").raise_for_status()
    return chat


def show(page, server, chat):
    page.goto(f"{server.url}/admin/inbox/?c={chat.id}")
    expect(page.locator("#head")).to_have_attribute("data-of", chat.id)
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def texts(chat, author=None):
    return [m["text"] for m in chat.state["messages"] if author in (None, m["author"])]


def serious_violations(page):
    # To preload, axe would look for imported style sheets beside the page, where they are not.
    found = (
        Axe()
        .run(page, options={"resultTypes": ["violations"], "preload": False})
        .response["violations"]
    )
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    return [(v["id"], node["html"][:160]) for v in serious for node in v["nodes"]]
