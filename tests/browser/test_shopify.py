"""A Shopify customer's visit: the theme's snippet, a real server, and the stand-in behind it."""

from urllib.request import urlopen

import liquid
import pytest
from playwright.sync_api import expect

from orders.stores.shopify.signin import write_snippet
from tests.browser.widget import Widget
from tests.loopback import Loopback, QuietHandler
from tests.servers import Server, wait_for
from tests.shopify.server import ShopifyServer

PAGE = '<!doctype html><html lang="en"><title>Shop</title><h1>Cast &amp; Co</h1>'


class Storefront(QuietHandler):
    """A page's path logs that customer in."""

    def do_GET(self):
        site = self.server
        if self.path == "/apps/counterhand":
            with urlopen(site.app + site.shopify.proxy(site.customer)) as answer:
                body = answer.read()
        elif self.path == "/favicon.ico":
            body = b""
        else:
            site.customer = self.path[1:] or None
            snippet = write_snippet(f"{site.app}/widget.js")
            body = (PAGE + liquid.render(snippet, customer=site.customer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def shop(browser, tmp_path):
    with ShopifyServer() as shopify, Loopback(Storefront) as theme:
        storefront = f"http://localhost:{theme.server_port}"
        server = Server(tmp_path, store={"currency": "USD"}, **shopify.env)
        server.env["COUNTERHAND_URL"] = server.url
        with server:
            theme.app, theme.shopify = server.url, shopify
            server.shell(f"""
from support.models import WidgetSettings
WidgetSettings(1, name="Cast & Co", origins="{storefront}").save()""")
            yield shopify, server, storefront
        assert "Traceback" not in server.log.read_text()


def test_a_logged_in_customer_tracks_cancels_and_is_refunded(
    shop, new_page, staff_page, screenshot
):
    (shopify, server, storefront), page = shop, new_page()
    orders, widget = shopify.shop.sales, Widget(page, None)
    with page.expect_response(f"{storefront}/apps/counterhand"):
        page.goto(f"{storefront}/c1")
    widget.open().say("where is order 1003?", until="UPS 1Z1003")
    screenshot(page, "shopify-status")

    widget.say("cancel order 1002", until="Cancel order 1002 and refund $44.50?")
    assert orders["1002"].cancelledAt is None
    widget.button("Confirm").last.click()
    widget.shows("Order 1002 is cancelled. $44.50 has been refunded to Visa ending 4242.")
    assert orders["1002"].cancelledAt

    widget.say("the lamp in order 1005 arrived broken, I want a refund", until="Refund $30.00")
    widget.button("Confirm").last.click()
    widget.shows("$30.00 has been refunded")
    screenshot(page, "shopify-refund")

    wait_for(lambda: "ProductPage" in shopify.received)  # the worker copies the catalogue unasked
    widget.say("I want to check out", until="You can do it on our website")
    link = widget.log.get_by_role("link", name="Open the page")
    expect(link).to_have_attribute("href", "https://cast.myshopify.com/cart")
    screenshot(page, "shopify-link")

    widget.say("the throw in order 1004 arrived torn, refund it please", until="specialist")
    staff = staff_page(server, "agent")
    staff.locator("#rows [data-open]").filter(has_text="Refund $80.00 on order 1004").click()
    expect(staff.locator("body")).to_contain_text("1Z1004")
    screenshot(staff, "shopify-inbox")
    staff.get_by_role("button", name="Approve and hand back").click()
    widget.shows("$80.00 has been refunded")
    assert [orders[number].refunded for number in ("1002", "1005", "1004")] == [44.5, 30, 80]
    assert shopify.ran == ["orderCancel", "refundCreate", "refundCreate"]

    page.goto(storefront)  # they have logged out
    widget.open().say("where is order 1003?", until="sure it's you")
    expect(widget.panel).not_to_contain_text("1Z1003")
