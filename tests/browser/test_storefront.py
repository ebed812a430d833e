"""The demo's shop, used in a hurry and in Chinese."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.clicks import click_twice_on_a_slow_line
from tests.browser.widget import PHONE, Widget
from tests.servers import Server

HEIC = Path(__file__).parents[1] / "support" / "photo.heic"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), "demo") as running:
        yield running


def shop_as(page, demo, customer, path="/"):
    page.goto(demo.url + path)
    page.locator("#persona").select_option(customer)
    with page.expect_navigation():
        page.locator(".demo form button").click()
    return Widget(page, None)


def open_a_product(page):
    page.get_by_role("link", name="Stoneware Mug").first.click()
    return page.locator("form[action='/cart/add/'] button:not([type=button])")


def test_the_chinese_shops_buttons_speak_chinese(demo, new_page, screenshot):
    widget = shop_as(page := new_page(locale="zh-CN"), demo, "c7")
    open_a_product(page).click()
    page.locator("main [data-say]").click()
    expect(widget.log.locator(".customer .bubble")).to_have_text("去结算")
    expect(widget.log.locator(".agent").last).to_contain_text(re.compile("地址|下单"))
    screenshot(page, "shop-chinese")
    shop_as(page, demo, "", "/orders/")
    page.locator("main [data-say]").click()
    expect(widget.log.locator(".customer .bubble")).to_have_text("查询订单")
    expect(widget.log.locator(".agent").last).to_contain_text("邮箱")


def test_a_double_click_adds_to_the_cart_once(demo, new_page, screenshot):
    shop_as(page := new_page(**PHONE), demo, "c3")
    click_twice_on_a_slow_line(open_a_product(page))
    page.reload()
    expect(page.locator("#cart-count")).to_have_text("1")
    screenshot(page, "shop-cart-phone")


def test_a_double_click_asks_once_and_presses_nothing_that_comes_up(demo, new_page, screenshot):
    widget = shop_as(page := new_page(), demo, "c2")
    page.get_by_role("button", name="Has my tent shipped yet?").dblclick()
    widget.shows("Tracking")
    expect(widget.log.locator(".customer")).to_have_count(1)
    screenshot(page, "shop-order")
    widget.button("Your conversations").click()
    widget.button("Start a new conversation").dblclick(position={"x": 60, "y": 35})
    widget.say("has my tent shipped?", until="Tracking")


@pytest.mark.parametrize("kind", ["image/heic", "application/octet-stream"])
def test_a_heic_photo_is_shown(demo, new_page, kind):
    widget = shop_as(page := new_page(), demo, "c1").open().say("hello")
    expect(widget.button("Attach a photo")).to_be_visible()
    photo = {"name": "IMG_1.HEIC", "mimeType": kind, "buffer": HEIC.read_bytes()}
    page.locator("input[type=file]").set_input_files(photo)
    expect(widget.log.get_by_role("img", name="Photo")).to_be_visible()
