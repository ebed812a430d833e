"""The widget on a site that changes its pages without loading them, with the real Turbo."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.widget import Widget, open_site
from tests.cast import identity

PAGE = """<!doctype html><html lang="en"><head><title>{name}</title>
<link rel="icon" href="data:,"><script src="/turbo.js"></script>{head}</head>
<body><h1>{name}</h1><a href="/guest">Guest</a> <a href="/c1">Ada</a> <a href="/c1/more">More</a>
{body}</body></html>"""


@pytest.fixture(scope="module")
def turbo():
    if not (path := os.environ.get("COUNTERHAND_TEST_TURBO")):
        pytest.skip("needs Turbo: set COUNTERHAND_TEST_TURBO to what .ci/turbo prints")
    return Path(path).read_text()


@pytest.fixture(scope="module")
def site(turbo, tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


@pytest.fixture(params=["head", "body"])
def widget(request, site, turbo, new_page):
    """Ada's chat. She reached her page from a guest's, and the snippet is in the head or the body."""
    page = new_page(permissions=["local-network-access"])
    ada = f'data-identity="{identity("c1")}"'

    def serve(route):
        name = urlsplit(route.request.url).path
        if name == "/turbo.js":
            return route.fulfill(body=turbo, content_type="text/javascript")
        who = ada if name.startswith("/c1") else ""
        snippet = f'<script src="{site.server.url}/widget.js" {who} async></script>'
        parts = {"head": "", "body": ""} | {request.param: snippet}
        return route.fulfill(body=PAGE.format(name=name, **parts), content_type="text/html")

    page.route(f"{site.url}/**", serve)
    page.goto(f"{site.url}/guest")
    page.evaluate("window.neverReloaded = true")
    with page.expect_response("**/widget/history/"):
        chat = Widget(page, site).open()
        go(page, "Ada", "/c1")
    yield chat.say("where is order 1003", until="1Z1003")
    assert page.evaluate("window.neverReloaded")


def go(page, link, to):
    page.get_by_role("link", name=link).click()
    expect(page.locator("h1")).to_have_text(to)


def test_the_chat_and_its_draft_stay_through_a_click_and_back(widget):
    widget.box.fill("and order 1001?")
    go(widget.page, "More", "/c1/more")
    widget.shows("1Z1003")
    widget.page.go_back()
    expect(widget.page.locator("h1")).to_have_text("/c1")
    expect(widget.page.locator("counterhand-chat")).to_have_count(1)
    widget.box.press("Enter")
    widget.shows("1Z1001")


def test_a_guests_page_signs_out_and_back_does_not_sign_in_again(widget):
    widget.box.fill("private")
    go(widget.page, "Guest", "/guest")
    expect(widget.box).to_have_value("")
    widget.page.go_back()
    expect(widget.page.locator("h1")).to_have_text("/c1")
    widget.page.wait_for_load_state("networkidle")
    widget.say("where is order 1003", until="E-mail address")
    expect(widget.panel).not_to_contain_text("1Z1003")
