"""The widget as a guest on a shop's page: another origin, hostile styles and a strict policy."""

import pytest
from playwright.sync_api import expect

from tests.browser.widget import PHONE, Widget, open_site, serious_faults


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def test_nothing_is_requested_or_stored_until_the_chat_is_opened(site, new_page):
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url))
    widget = site.visit(page)
    expect(widget.button("Open chat")).to_be_visible()
    page.wait_for_load_state("networkidle")
    assert [url for url in asked if site.url not in url] == [f"{site.server.url}/widget.js"]
    assert widget.stored == ""


def test_it_works_on_another_origin_with_no_cookie_and_no_policy_violation(site, new_page):
    page, complaints = new_page(), []
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    widget = site.visit(page).open().say("where is order 1003", until="1Z1003")
    expect(widget.bubbles.first).to_have_css("text-transform", "none")
    expect(widget.panel).to_have_css("width", "400px")
    expect(page.get_by_role("link", name="Privacy")).to_have_attribute(
        "href", f"{site.url}/privacy"
    )
    assert (page.context.cookies(), complaints) == ([], [])


@pytest.mark.browser_errors("status of 403")
def test_a_site_that_is_not_allowed_is_told_so_and_keeps_the_text(site, new_page):
    page = new_page()
    page.goto(site.url.replace("localhost", "127.0.0.1"))
    widget = Widget(page, site).open().say("hello")
    expect(page.get_by_role("alert")).to_contain_text("allowed origins")
    expect(widget.box).to_have_value("hello")


def test_the_page_can_open_the_chat_and_hears_when_an_action_finishes(site, new_page):
    widget = site.visit(new_page(), "c2")
    widget.page.evaluate("""() => {
        addEventListener("counterhand:changed", () => { document.title = "Changed" });
        Counterhand.open("cancel order 2001");
    }""")
    expect(widget.button("Confirm")).to_be_visible()
    expect(widget.page).to_have_title("Shop")
    widget.button("Confirm").dblclick()
    expect(widget.page).to_have_title("Changed")
    expect(widget.log.locator(".state")).to_have_text("Done")


def test_a_conversation_starts_in_the_language_of_the_page(site, new_page):
    widget = site.visit(new_page(), page_lang="zh-CN")
    with widget.page.expect_request("**/conversations/") as started:
        widget.page.evaluate("Counterhand.open('1003')")
    assert started.value.headers["accept-language"] == "zh-hans"
    expect(widget.page.locator(".frame")).to_have_attribute("lang", "zh-hans")


def test_it_works_in_a_browser_that_forbids_storage(site, new_page):
    page = new_page()
    page.add_init_script("""for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get() { throw new Error("forbidden") } })""")
    site.visit(page).open().say("where is order 1003", until="1Z1003")


def test_on_a_phone_it_fills_the_screen_and_stays_shut_on_the_next_page(site, new_page):
    widget = site.visit(new_page(**PHONE)).open().say("where is order 1003", until="1Z1003")
    assert widget.panel.bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 780}
    assert widget.panel.evaluate("panel => panel.matches(':modal')")
    site.visit(widget.page).open().shows("1Z1003")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_axe_finds_nothing_serious_in_any_state(site, new_page, screenshot, device, scheme):
    page = new_page(color_scheme=scheme, **PHONE if device == "phone" else {})

    def check(state):
        screenshot(page, f"widget-{device}-{scheme}-{state}")
        assert serious_faults(page) == [], state

    widget = site.visit(page, None).open()
    check("empty")
    widget.say("where is my order", until="E-mail address")
    check("email")
    widget = site.visit(page)
    if device == "phone":
        widget.open()
    widget.shows("Which order")
    check("options")
    widget.say("1003", until="1Z1003").say("cancel order 1002", until="No thanks")
    check("cards")
    widget.button("No thanks").click()
    widget.say("change the delivery address of order 1002", until="Street address")
    check("address")
    widget.say("the throw in order 1004 arrived damaged, refund it", until="in the queue")
    check("waiting")
    widget.button("Withdraw").click()
    widget.shows("withdrawn")
    widget.staff_write("Sorry about the throw! Could you send a photo?")
    widget.say("Never mind, it brushed off", until="Delivered to the team")
    widget.staff_do("resolve")
    page.get_by_role("radio", name="4 out of 5").check()
    check("rating")
    widget.button("Your conversations").click()
    widget.shows("Resolved")
    check("list")


def test_the_owner_sets_the_widget_up_and_copies_the_snippet(
    site, staff_page, new_page, screenshot
):
    page = staff_page(site.server, "owner", permissions=["clipboard-read"])
    page.wait_for_load_state("networkidle")
    page.goto(f"{site.server.url}/admin/support/widgetsettings/")
    page.get_by_role("button", name="Copy the snippet").click()
    snippet = f'<script src="{site.server.url}/widget.js" async></script>'
    assert page.evaluate("navigator.clipboard.readText()") == snippet
    screenshot(page, "widget-admin")
    page.get_by_label("Colour").fill("#ffee00")
    page.get_by_label("Greeting").fill("Hello from <Fern>")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Customers see it")).to_be_visible()
    widget = site.visit(new_page()).open().say("where is order 1003", until="1Z1003")
    widget.shows("Hello from <Fern>")
    expect(widget.bubbles.first).to_have_css("background-color", "rgb(255, 238, 0)")
    screenshot(widget.page, "widget-yellow")
    assert serious_faults(widget.page) == []
