"""The admin's forms in a browser: a reload, Back, a double click, a second user, a lost session."""

import pytest
from playwright.sync_api import expect

from tests.servers import PASSWORD


def save(page):
    return page.get_by_role("button", name="Save", exact=True)


def policy_page(server, page):
    page.goto(f"{server.url}/admin/support/policy/")
    page.get_by_role("link", name="Policy, version").first.click()
    return page


def test_the_policy_survives_a_colleague_and_a_double_click(server, staff_page, screenshot):
    first, second = (policy_page(server, staff_page(server, n)) for n in ("owner", "supervisor"))
    for page, days in ((first, "45"), (second, "60")):
        page.get_by_label("Return window").fill(days)
        save(page).dblclick()
        expect(
            page.get_by_text("is now in force").or_(page.get_by_text("which is: 45"))
        ).to_be_visible()
    expect(second.get_by_label("Return window")).to_have_value("60")
    screenshot(second, "admin-policy-clash")
    save(second).dblclick()
    expect(second.get_by_text("version 4 is now in force")).to_be_visible()
    expect(policy_page(server, second).get_by_text("has been put back")).to_be_hidden()


def test_an_article_outlasts_a_reload_back_and_signing_in_again(server, new_page, screenshot):
    def sign_in():
        page.locator("[name=username]").fill("supervisor")
        page.locator("[name=password]").fill(PASSWORD)
        page.get_by_role("button", name="Log in").dblclick()
        expect(body).to_be_visible()

    page, add = new_page(), f"{server.url}/admin/support/article/add/"
    body, text = page.get_by_label("Body"), "We wrap gifts.\n\nIt is free."
    page.goto(add)
    sign_in()
    page.get_by_label("Title").fill("Gift wrapping")
    body.fill(text)
    page.reload()
    expect(body).to_have_value(text)
    screenshot(page, "admin-draft")
    page.get_by_role("link", name="Coupons").click()
    page.wait_for_url("**/coupon/")
    page.go_back()
    expect(body).to_have_value(text)
    page.context.clear_cookies(name="sessionid")
    save(page).click()
    sign_in()
    expect(body).to_have_value(text)
    save(page).dblclick()
    expect(page.get_by_text("was added successfully")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("has been put back")).to_be_hidden()
    expect(body).to_have_value("")


def test_a_draft_can_be_discarded(server, staff_page):
    page = staff_page(server, "supervisor")
    page.goto(f"{server.url}/admin/orders/coupon/WELCOME10/change/")
    page.get_by_label("Percent off").fill("55")
    page.reload()
    with page.expect_navigation():
        page.get_by_role("link", name="Discard it").click()
    expect(page.get_by_label("Percent off")).to_have_value("10")


def test_a_products_price_can_be_saved(server, staff_page):
    page = staff_page(server, "supervisor")
    page.goto(f"{server.url}/admin/orders/product/wool-throw/change/")
    page.locator("[name=variants-0-price]").fill("75")
    save(page).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()


def test_an_error_far_down_a_form_is_brought_into_sight(server, staff_page):
    page = staff_page(server, "supervisor", viewport={"width": 1280, "height": 600})
    page.goto(f"{server.url}/admin/orders/product/wool-throw/change/")
    page.locator("[name=variants-0-price]").fill("-1")
    save(page).click()
    expect(page.get_by_text("greater than or equal to 0")).to_be_in_viewport()


def test_a_new_account_outlasts_a_reload_without_its_password(server, staff_page):
    page = staff_page(server, "owner")
    page.goto(f"{server.url}/admin/auth/user/add/")
    page.get_by_label("Username").fill("kim")
    page.locator("[name=password1]").fill(PASSWORD)
    page.reload()
    expect(page.get_by_label("Username")).to_have_value("kim")
    expect(page.locator("[name=password1]")).to_have_value("")


def test_hours_and_holidays_are_picked_and_kept(server, staff_page, screenshot):
    page = staff_page(server, "supervisor")
    page.goto(f"{server.url}/admin/escalations/hours/")
    page.get_by_role("group", name="Monday 1").get_by_label("Closes").fill("05:00")
    holiday = page.get_by_role("group", name="Holidays 1")
    holiday.get_by_label("First day").fill("2031-01-05")
    holiday.get_by_label("Last day").fill("2031-01-08")
    save(page).click()
    expect(page.get_by_text("05:00 is not after 09:00")).to_be_visible()
    screenshot(page, "admin-hours")
    page.get_by_role("group", name="Monday 1").get_by_label("Closes").fill("17:30")
    save(page).click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expect(holiday.get_by_label("Last day")).to_have_value("2031-01-08")


def test_a_flagged_order_ships_from_its_own_page_after_a_warning(server, staff_page, screenshot):
    server.shell(
        "from orders.models import Order; Order.objects.filter(pk='2001').update(flagged=True)"
    )
    page = staff_page(server, "agent")
    page.get_by_role("link", name="To ship").click()
    screenshot(page, "admin-to-ship")
    page.get_by_role("link", name="2001").click()
    ship = page.get_by_role("button", name="Mark as shipped")
    ship.click()
    page.get_by_label("Carrier").fill("DHL")
    page.get_by_label("Tracking").fill("JD01")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("flagged for fraud")
    screenshot(page, "admin-ship")
    page.get_by_label("Ship it anyway").check()
    ship.dblclick()
    expect(page.get_by_text("Order 2001 is marked as shipped")).to_be_visible()
    expect(page.get_by_text("JD01")).to_be_visible()


@pytest.mark.parametrize("accept", ["text/html", "application/json"])
def test_a_form_that_is_too_large_gets_a_page_and_a_program_gets_json(server, new_page, accept):
    sent = {"data": "a" * 2_700_000, "headers": {"Accept": accept}}
    response = new_page().request.post(f"{server.url}/admin/support/article/add/", **sent)
    assert (response.status, response.headers["content-type"].split(";")[0]) == (413, accept)
    assert "larger than the limit" in response.text()
