"""The demo's shop with a second tab, and its mailbox beside the chat."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_storefront import open_a_product, shop_as
from tests.servers import Server


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "demo") as running:
        yield running


@pytest.mark.browser_errors("status of 409")
def test_a_page_that_was_drawn_for_one_customer_does_not_fill_anothers_cart(demo, new_page):
    shop_as(page := new_page(), demo, "c7")
    add = open_a_product(page)
    shop_as(page.context.new_page(), demo, "c2")
    add.click()
    expect(page.locator("main [role=alert]")).to_contain_text("nothing was changed")
    expect(page.locator("#cart-count")).to_have_text("0")


def test_a_tab_catches_up_with_the_cart_and_the_customer_when_it_is_seen_again(demo, new_page):
    shop_as(page := new_page(), demo, "c4", "/cart/")
    other = page.context.new_page()
    other.goto(demo.url)
    with other.expect_navigation(url="**/cart/"):
        open_a_product(other).click()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#cart")).to_contain_text("Stoneware Mug")
    shop_as(other, demo, "c5")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#persona")).to_have_value("c5")


def test_a_code_arrives_in_the_open_mailbox(demo, new_page):
    widget = shop_as(page := new_page(), demo, "", "/mailbox/").open()
    widget.say("where is my order?", until="e-mail address").say("sam@example.com")
    expect(page.locator(".mail", has_text="sam@example.com")).to_contain_text("code")
