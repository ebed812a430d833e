"""Mending an address in the widget, listing the shop's countries, and finding a person."""

import pytest
from playwright.sync_api import expect

from tests.browser.widget import open_site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def test_privacy_lists_the_customers_who_match_part_of_a_name(site, staff_page, screenshot):
    page = staff_page(site.server, "supervisor")
    page.goto(f"{site.server.url}/admin/privacy/?q=LÁNE")
    screenshot(page, "privacy-customers")
    page.get_by_role("link", name="Ada Lane").click()
    expect(page.get_by_role("button", name="Erase their data")).to_be_visible()


def test_an_owner_lists_the_countries_by_name(site, staff_page, screenshot):
    page = staff_page(site.server, "owner")
    page.goto(f"{site.server.url}/admin/orders/shop/")
    page.get_by_label("Countries that you ship to").fill("United States, canada")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_label("Countries that you ship to")).to_have_value("US, CA")
    screenshot(page, "checkout-countries")
