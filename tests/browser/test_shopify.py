"""A Shopify customer's visit: the theme's snippet, a real server, and the stand-in behind it."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.browser.test_widget_site import Widget
from tests.servers import Server, wait_for
from tests.shopify.server import ShopifyServer
from tests.shopify.storefront import render

PAGE = '<!doctype html><html lang="en"><title>Shop</title><h1>Cast &amp; Co</h1>'


class ThemePage(BaseHTTPRequestHandler):
    """The path is the customer who is logged in."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write((PAGE + render(self.server.snippet, self.path[1:] or None)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def shop(browser, tmp_path):
    with ShopifyServer() as shopify, ThreadingHTTPServer(("127.0.0.1", 0), ThemePage) as theme:
        storefront = f"http://localhost:{theme.server_port}"
        server = Server(tmp_path, store={"currency": "USD"}, **shopify.env)
        server.env["COUNTERHAND_URL"] = server.url
        with server:
            theme.snippet = server.shell(f"""
from django.core.management import call_command
from support.models import WidgetSettings
WidgetSettings(1, name="Cast & Co", origins="{storefront}").save()
call_command("shopify_snippet")""")
            Thread(target=theme.serve_forever, args=[0.01], daemon=True).start()
            yield shopify, server, storefront
            theme.shutdown()
        assert "Traceback" not in server.log.read_text()


def test_a_logged_in_customer_tracks_cancels_and_is_refunded(
    shop, new_page, staff_page, screenshot
):
    (shopify, server, storefront), page = shop, new_page()
    orders, widget = shopify.shop.sales, Widget(page, None)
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
