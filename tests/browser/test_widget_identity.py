"""Whose history the widget shows, as people sign in and out, change device and follow a link."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.clicks import click_twice_on_a_slow_line
from tests.browser.widget import PHONE, Widget, open_site, serious_faults
from tests.cast import identity
from tests.servers import wait_for


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def identify(widget, jwt):
    widget.page.evaluate("jwt => Counterhand.identify(jwt)", jwt)


def enter_code(widget, address):
    field = widget.page.get_by_label("6-digit code")
    expect(field).to_have_attribute("autocomplete", "one-time-code")
    field.fill(code := widget.site.code_for(address))
    widget.button("Verify").click()
    return code


@pytest.mark.parametrize("next_customer", ["c2", None])
@pytest.mark.parametrize("how", ["identify", "next page", "another tab"])
def test_the_next_person_in_this_browser_sees_none_of_the_history(
    site, new_page, how, next_customer
):
    """Field fault 22."""
    page, sockets = new_page(), []
    page.on("websocket", lambda socket: sockets.append(socket))
    widget = site.visit(page).open().say("where is order 1003", until="1Z1003")
    adas = widget.id
    widget.box.fill("half a thought")
    if how == "identify":
        identify(widget, next_customer and identity(next_customer))
    elif how == "another tab":
        site.visit(page.context.new_page(), next_customer)
    else:
        site.visit(page, next_customer).open()
    if how != "next page":
        wait_for(lambda: page.evaluate("0") or all(socket.is_closed() for socket in sockets))
    expect(widget.box).to_have_value("")
    widget.say("where is order 2003", until="1Z2003" if next_customer else "E-mail address")
    expect(widget.panel).not_to_contain_text("1003")
    assert adas not in widget.stored


def test_history_follows_the_customer_across_pages_and_tabs(site, new_page):
    widget = site.visit(new_page()).open().say("where is order 1003", until="1Z1003")
    site.visit(widget.page).shows("1Z1003")
    site.visit(widget.page.context.new_page()).open().say("and order 1001?", until="1Z1001")
    widget.shows("1Z1001")


def test_a_page_that_learns_the_identity_later_keeps_the_conversation(site, new_page):
    widget = site.visit(new_page()).open().say("where is order 1003", until="1Z1003")
    site.visit(widget.page, None, **{"await-identity": "yes"}).open()
    expect(widget.bubbles).to_have_count(0)
    identify(widget, identity("c1"))
    widget.shows("1Z1003")


def test_a_customer_picks_a_conversation_up_on_another_device(site, new_page, screenshot):
    laptop = site.visit(new_page(), "c2").open().say("has 2002 arrived", until="1Z2002")
    phone = site.visit(new_page(**PHONE), "c2").open()
    phone.shows("has 2002 arrived")
    screenshot(phone.page, "widget-earlier")
    phone.page.get_by_role("button", name="has 2002 arrived").click()
    phone.shows("1Z2002")
    phone.say("where is order 2003")
    laptop.shows("1Z2003")


def test_a_guest_who_signs_in_gets_the_answer_that_they_asked_for(site, new_page):
    widget = site.visit(new_page(), None).open().say("where is order 1003", until="E-mail address")
    site.visit(widget.page, "c1").shows("1Z1003")


@pytest.mark.browser_errors("401.*/identity/")
def test_what_a_code_unlocked_is_not_shown_to_the_next_customer_who_signs_in(site, new_page):
    widget = site.visit(new_page(), None).open().say("where is order 1003")
    widget.page.get_by_label("E-mail address").fill("ada@example.com")
    widget.button("Continue").click()
    code = enter_code(widget, "ada@example.com")
    widget.shows("1Z1003")
    expect(widget.log).not_to_contain_text(code)
    with widget.page.expect_response("**/identity/"):
        site.visit(widget.page, "c2")
    widget.say("where is order 2003", until="1Z2003")
    expect(widget.log).not_to_contain_text("1003")


def test_a_lapsed_identity_hides_the_history_until_a_code_is_given(site, new_page, screenshot):
    brief = identity("c2", exp=int(time.time()) + 6)
    widget = (
        site.visit(new_page(), identity=brief).open().say("where is order 2003", until="1Z2003")
    )
    widget.shows("This conversation is hidden")
    expect(widget.bubbles).to_have_count(0)
    screenshot(widget.page, "widget-locked")
    assert serious_faults(widget.page) == []
    widget.button("E-mail me a code").click()
    enter_code(widget, "ben@example.com")
    widget.shows("1Z2003")


@pytest.mark.browser_errors("status of 401")
def test_an_identity_that_has_expired_starts_a_guests_conversation(site, new_page):
    widget = site.visit(new_page(), identity=identity(exp=1)).open()
    widget.say("where is order 1003", until="E-mail address")


def test_an_e_mailed_link_resumes_the_conversation_after_a_code(site, new_page, screenshot):
    first = site.visit(new_page(), "c3").open().ask_for_person()
    first.staff_write("Your parcel has turned up.")
    path = site.server.shell(f"""
from support.models import Conversation
from support.channels.chat.widget.resume import resume_link
print(resume_link(Conversation.objects.get(pk="{first.id}")))""")
    hosted = Widget(page := new_page(**PHONE), site)
    page.goto(site.server.url + path.strip())
    click_twice_on_a_slow_line(hosted.button("E-mail me a code"))
    expect(hosted.button("Verify")).to_be_visible()
    page.wait_for_load_state()
    screenshot(page, "widget-resume")
    assert serious_faults(page) == []
    page.get_by_label("6-digit code").fill(site.code_for("cy@example.com"))
    click_twice_on_a_slow_line(hosted.button("Verify"))
    hosted.shows("Your parcel has turned up.")
    hosted.box.fill("half a thought")
    page.reload()
    expect(hosted.box).to_have_value("half a thought")
    hosted.say("Wonderful", until="Delivered to the team")
    screenshot(page, "widget-hosted")
    first.shows("Wonderful")
