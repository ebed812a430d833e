"""A guest's link and a longer code in a browser, and the Privacy page's lists and buttons."""

import pytest
from playwright.sync_api import expect

from tests.browser.widget import PHONE, Widget, open_site, serious_faults


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def test_a_guest_opens_their_link_and_both_browsers_go_on(site, new_page, screenshot):
    first = site.visit(new_page(), None).open().ask_for_person()
    first.page.get_by_label("e-mail address").fill("guest@example.org")
    first.button("Save").click()
    first.shows("we'll write to guest@example.org")
    first.staff_write("Your parcel has turned up.")
    path = site.server.shell(f"""
from support.models import Conversation
from support.channels.chat.widget.resume import resume_link
print(resume_link(Conversation.objects.get(pk="{first.id}")))""")
    hosted = Widget(page := new_page(**PHONE), site)
    page.goto(site.server.url + path.strip())
    screenshot(page, "widget-resume-guest")
    assert serious_faults(page) == []
    hosted.button("Continue").click()
    hosted.shows("Your parcel has turned up.")
    hosted.say("Wonderful", until="Delivered to the team")
    first.shows("Wonderful")


def test_after_a_strangers_five_requests_the_widget_takes_a_longer_code(site, new_page, screenshot):
    for _ in range(5):
        site.server.chat(None).say("where is my order? I am ada@example.com")
        site.code_for("ada@example.com")
    widget = site.visit(new_page(), None).open()
    widget.say("where is order 1003? I am ada@example.com", until="12-digit code")
    widget.page.get_by_label("12-digit code").fill(site.code_for("ada@example.com"))
    screenshot(widget.page, "widget-long-code")
    widget.button("Verify").click()
    widget.shows("1Z1003")


def test_a_supervisor_reviews_mentions_cancels_an_erasure_and_erases_one_chat(
    server, staff_page, screenshot
):
    server.chat(None).say("Hi, I'm Ada Lane, 12 Elm Street, ada@example.com. Do you sell kayaks?")
    ben = server.chat("c2")
    ben.say("Do you wrap gifts? It's a surprise for Ada Lane, ada@example.com")
    page = staff_page(server, "supervisor")
    page.goto(f"{server.url}/admin/privacy/?q=c1")
    expect(page.get_by_text("They are only mentioned")).to_be_visible()
    screenshot(page, "privacy-mentions")
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase their data").click()
    expect(page.get_by_text("Order 1002 has not shipped")).to_be_visible()
    screenshot(page, "privacy-waiting")
    page.get_by_role("button", name="Cancel this erasure").click()
    expect(page.get_by_text("The erasure has been cancelled.")).to_be_visible()

    page.goto(f"{server.url}/admin/inbox/?c={ben.id}")
    link = page.get_by_role("link", name="Erase this conversation…")
    expect(link).to_be_visible()
    screenshot(page, "inbox-erase")
    link.click()
    page.get_by_label("I understand").check()
    screenshot(page, "privacy-conversation")
    page.get_by_role("button", name="Erase this conversation").click()
    expect(page.get_by_text("The conversation has been erased.")).to_be_visible()
    assert ben.http.get("").status_code == 404
