"""Nothing that a customer types is lost in silence, and no secret is stored to keep it."""

import pytest
from playwright.sync_api import expect

from tests.browser.widget import PHONE, open_site, serious_faults
from tests.cast import identity

offline = pytest.mark.browser_errors("net::ERR_FAILED")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def cut_off(widget):
    widget.page.route("**/api/**", lambda route: route.abort())
    return widget


def come_back(widget):
    """Closes the tab, and opens the chat in a new one that has a connection."""
    context = widget.page.context
    widget.page.close()
    return widget.site.visit(context.new_page())


@pytest.mark.parametrize("customer", ["c1", None])
def test_a_draft_survives_a_reload_a_link_and_back_until_it_is_sent(site, new_page, customer):
    widget, text = site.visit(new_page(), customer).open(), "Hello,\nabout order 1003"
    widget.box.fill(text)
    widget.page.reload()
    expect(widget.box).to_have_value(text)
    site.visit(widget.page, customer, theme="dark")
    expect(widget.box).to_have_value(text)
    widget.box.press("Enter")
    expect(widget.log.locator(".customer:not(.pending)")).to_have_count(1)
    widget.page.go_back()
    widget.shows("about order 1003")
    expect(widget.box).to_have_value("")


def test_on_a_phone_a_long_draft_comes_back_at_its_height(site, new_page, screenshot):
    widget = site.visit(new_page(**PHONE)).open()
    widget.box.fill("one\ntwo\nthree")
    height = widget.box.bounding_box()["height"]
    widget.page.reload()
    expect(widget.open().box).to_have_value("one\ntwo\nthree")
    screenshot(widget.page, "widget-draft")
    assert widget.box.bounding_box()["height"] == pytest.approx(height, abs=4)


def test_a_half_filled_address_survives_a_reload(site, new_page):
    widget = site.visit(new_page()).open()
    widget.say("change the delivery address of order 1002", until="Street address")
    widget.page.get_by_label("Street address").fill("9 Elm Road")
    widget.page.get_by_label("Postcode").fill("97201")
    widget.page.reload()
    expect(widget.page.get_by_label("Street address")).to_have_value("9 Elm Road")
    expect(widget.page.get_by_label("Postcode")).to_have_value("97201")


def test_an_address_that_is_refused_need_not_be_typed_again(site, new_page):
    widget = site.visit(new_page()).open()
    widget.say("change the delivery address of order 1002", until="Street address")
    widget.page.get_by_label("Street address").fill("9 Elm Road")
    widget.page.get_by_label("City").fill("Salem")
    widget.button("Use this address").click()
    expect(widget.log.locator(".agent")).to_have_count(2)
    expect(widget.page.get_by_label("Street address")).to_have_value("9 Elm Road")


@pytest.mark.parametrize("began_as", ["c1", None])
@pytest.mark.parametrize("how", ["identify", "next page", "another tab"])
def test_a_draft_does_not_outlive_a_sign_out(site, new_page, how, began_as):
    widget = site.visit(page := new_page(), began_as).open()
    widget.box.fill("private, order 1003")
    site.visit(page, "c1")
    expect(widget.box).to_have_value("private, order 1003")
    widget.box.fill("private, order 1002")
    if how == "identify":
        page.evaluate("Counterhand.identify(null)")
    elif how == "another tab":
        site.visit(page.context.new_page(), None)
    else:
        site.visit(page, None).open()
    expect(widget.box).to_have_value("")
    site.visit(page, "c1").open()
    expect(widget.box).to_have_value("")
    assert "private" not in widget.stored


def test_a_page_that_awaits_the_identity_holds_the_draft_back(site, new_page):
    widget = site.visit(page := new_page()).open()
    widget.box.fill("private")
    site.visit(page, None, **{"await-identity": "yes"}).open()
    expect(widget.box).to_have_value("")
    page.evaluate("jwt => Counterhand.identify(jwt)", identity("c1"))
    expect(widget.box).to_have_value("private")


@pytest.mark.parametrize(
    "secret", ["4242 4242 4242 4242", "4242–4242–4242–4242", "481516", "４８１５１６", "cvv 424"]
)
def test_a_draft_keeps_its_words_and_no_digit_of_a_secret_is_ever_written(site, new_page, secret):
    page, written = new_page(), []
    page.expose_function("wrote", lambda value: written.append(value))
    page.add_init_script("""const store = Storage.prototype.setItem;
        Storage.prototype.setItem = function (key, value) {
            wrote(JSON.parse(value).message ?? "");
            store.call(this, key, value);
        }""")
    widget = site.visit(page).open()
    widget.box.press_sequentially(f"it is {secret} ok")
    page.reload()
    widget.shows("the numbers were not saved")
    masked = "".join("•" if each.isdigit() else each for each in secret)
    expect(widget.box).to_have_value(f"it is {masked} ok")
    assert written
    assert not any(each.isdigit() for each in "".join(written))


@offline
def test_phone_and_tracking_numbers_are_sent_after_the_tab_closes(site, new_page):
    texts = ["call 555-123-4567", "or +86 138 0013 8000", "parcel 1Z999AA10123456784"]
    widget = cut_off(site.visit(new_page()).open().ask_for_person())
    for text in texts:
        widget.say(text, until="Not sent yet")
    widget = come_back(widget).open()
    expect(widget.log.locator(".customer:not(.pending) .bubble")).to_have_text(texts)


@offline
@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_what_could_not_be_stored_is_named_as_not_sent(site, new_page, screenshot, device):
    widget = cut_off(site.visit(new_page(**device)).open())
    widget.say("FedEx says 771234567890", until="Keep this page open").say("where is order 1003")
    screenshot(widget.page, f"widget-stay-{bool(device)}")
    assert "7712" not in widget.stored
    widget = come_back(widget)
    expect(widget.button("Open chat")).to_have_text("!")
    widget.open().shows("1Z1003")
    lost = widget.log.locator(".row", has_text="Please send it again")
    expect(lost).to_contain_text("FedEx says ••••••••••••")
    screenshot(widget.page, f"widget-lost-{bool(device)}")
    assert serious_faults(widget.page) == []
    widget.say("thanks")
    expect(lost).to_have_count(0)
    assert "FedEx" not in widget.stored


@offline
def test_a_message_that_did_arrive_is_not_called_lost(site, new_page):
    widget = site.visit(page := new_page()).open().ask_for_person()
    page.route_web_socket("**/ws/**", lambda socket: None)
    page.reload()
    widget.shows("in the queue")
    page.route("**/messages/", lambda route: (route.fetch(), route.abort()))
    widget.say("FedEx says 771234567890", until="Keep this page open")
    widget = come_back(widget).open()
    widget.shows("Delivered to the team")
    expect(widget.bubbles.filter(has_text="FedEx")).to_have_count(1)


@offline
def test_two_tabs_that_are_offline_keep_each_others_messages(site, new_page):
    first = site.visit(new_page()).open().ask_for_person()
    second = site.visit(first.page.context.new_page()).open()
    second.shows("in the queue")
    cut_off(first).say("one", until="Not sent yet")
    cut_off(second).say("two", until="Not sent yet")
    second.page.close()
    sent = come_back(first).open().log.locator(".customer:not(.pending) .bubble")
    expect(sent).to_have_text(["one", "two"])


def test_a_rating_that_was_begun_is_still_there_after_a_reload(site, new_page):
    widget = site.visit(page := new_page()).open().ask_for_person()
    widget.staff_do("claim")
    widget.staff_do("resolve")
    (star := page.get_by_role("radio").nth(3)).check()
    (comment := page.locator("[name=comment]")).fill("Quick and kind")
    page.reload()
    expect(star).to_be_checked()
    expect(comment).to_have_value("Quick and kind")
