"""The widget on a bad connection, and what passes over its socket."""

import json
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.browser.widget import open_site
from tests.servers import NO_CONNECTION, wait_for

SOCKET = "**/ws/conversations/**"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


def with_dead_sockets(page):
    """Sockets open, and then carry only what the test sends into them."""
    sockets = []
    page.route_web_socket(SOCKET, lambda socket: sockets.append(socket))
    return sockets


def pump(page, condition):
    """Playwright runs event handlers only during its own calls."""
    return wait_for(lambda: page.evaluate("0") or condition())


def play_frames(site, page):
    widget = site.visit(page).open().ask_for_person()
    page.goto("about:blank")  # a fresh page connects exactly once
    sockets = with_dead_sockets(page)
    with page.expect_response("**/?after=*") as first:
        site.visit(page)
    state, socket = first.value.json(), pump(page, lambda: sockets)[-1]
    blank = {"author": "staff", "at": "2030-01-01T00:00:00Z", "name": "Sam", "extra": {}}

    def send(revision, messages, **changes):
        full = [blank | message for message in messages]
        socket.send(json.dumps(state | {"revision": revision, "messages": full} | changes))

    return widget, send


@pytest.mark.parametrize("how", ["an hour of silence", "the tab wakes"])
def test_it_catches_up_on_messages_control_and_cards(site, new_page, how):
    """Field fault 19."""
    page = new_page()
    site.visit(page).open().say("cancel order 1002", until="No thanks")
    page.clock.install()
    sockets, widget = with_dead_sockets(page), site.visit(page)
    pump(page, lambda: sockets)
    widget.staff_write("Let me look at that")
    expect(widget.button("Confirm")).to_be_visible()
    if how == "the tab wakes":
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    else:
        page.clock.fast_forward("01:00:00")
    widget.shows("Let me look at that")
    expect(widget.log.locator(".state")).to_have_text("No longer valid")
    expect(widget.box).to_have_attribute("placeholder", "Write to the team…")


@pytest.mark.browser_errors(NO_CONNECTION)
def test_it_carries_on_after_the_server_restarts(site, new_page):
    widget = site.visit(new_page()).open().ask_for_person()
    site.server.kill()
    widget.say("Anyone there?", until="Not sent yet")
    site.server.start()
    widget.shows("Delivered to the team")
    widget.staff_write("Yes!")
    widget.shows("Yes!")
    expect(widget.page.get_by_role("alert")).to_have_text("")


def test_it_works_where_sockets_are_blocked(site, new_page):
    page = new_page()
    page.add_init_script("window.WebSocket = class { constructor() { throw new Error('no') } }")
    site.visit(page).open().say("where is order 1003", until="1Z1003")


def test_frames_out_of_order_with_equal_times_are_shown_by_number(site, new_page):
    """Field fault 20."""
    widget, send = play_frames(site, new_page())
    send(99, [{"seq": 4, "text": "four"}, {"seq": 3, "text": "three"}], control="staff")
    send(98, [{"seq": 2, "text": "two"}, {"seq": 3, "text": "three"}], control="closed")
    expect(widget.log.locator(".staff .bubble")).to_have_text(["two", "three", "four"])
    expect(widget.panel.locator(".heading p")).to_have_text("Sam")


def test_a_cards_link_is_a_web_address_or_a_path_on_our_server(site, new_page):
    widget, send = play_frames(site, new_page())
    urls = [
        "javascript:alert(1)",
        "//other.example",
        "/\\other.example",
        "/\t/other.example",
        "/a/",
    ]
    cards = [{"kind": "product", "title": "Mug", "link": {"label": "View", "url": u}} for u in urls]
    send(99, [{"seq": 2, "text": "", "extra": {"cards": cards}}])
    expect(widget.log.locator(".card")).to_have_count(5)
    expect(widget.log.get_by_role("link")).to_have_attribute("href", f"{site.server.url}/a/")


LINKED = {
    "Details (https://shop.example/returns).": ["/returns"],
    "See https://shop.example/wiki/Size_(EU) today": ["/wiki/Size_(EU)"],
    "请看https://shop.example/returns，然后填写订单1002": ["/returns"],
    "https://shop.example/pages/größe": ["/pages/größe"],
    "https://shop.example/products/羊毛围巾": ["/products/羊毛围巾"],
    "请看https://shop.example/returns然后填写": ["/returns"],
    "（https://shop.example/products/纯棉T恤）。": ["/products/纯棉T恤"],
    "(see https://shop.example/wiki/Size_(EU)), please": ["/wiki/Size_(EU)"],
    "«https://shop.example/размеры» or “https://shop.example/café”…": ["/размеры", "/café"],
    "[https://shop.example/?f[size]=M&q=a%20b#top]!": ["/?f[size]=M&q=a%20b#top"],
    "'https://shop.example/men's',https://shop.example/b?": ["/men's", "/b"],
    "راجع https://shop.example/إرجاع، ثم اكتب": ["/إرجاع"],
    "https://shop.example/वापसी। https://shop.example/a—really": ["/वापसी", "/a"],
}


def test_a_link_is_whole_and_leaves_its_sentence_alone(site, new_page, screenshot):
    widget, send = play_frames(site, new_page())
    send(99, [{"seq": seq, "text": text} for seq, text in enumerate(LINKED, 2)])
    expect(widget.log.locator(".staff .bubble")).to_have_text(list(LINKED))
    screenshot(widget.page, "widget-links")
    links = widget.log.get_by_role("link")
    addresses = [f"https://shop.example{path}" for paths in LINKED.values() for path in paths]
    assert links.all_text_contents() == addresses
    assert [unquote(link.get_attribute("href")) for link in links.all()] == list(
        map(unquote, addresses)
    )


@pytest.mark.browser_errors("net::ERR_FAILED")
def test_what_is_written_offline_survives_a_reload_but_secrets_are_not_kept(
    site, new_page, screenshot
):
    widget = site.visit(new_page()).open()
    widget.page.route("**/api/**", lambda route: route.abort())
    for text in ["where is order 1003", "my code is 481 516", "4242 4242 4242 4242", "thanks"]:
        widget.say(text)
    widget.shows("Not sent yet")
    screenshot(widget.page, "widget-offline")
    assert ("481 516" in widget.stored, "4242 4242" in widget.stored) == (False, False)
    widget.page.reload()
    widget.shows("Not sent yet")
    widget.page.unroute("**/api/**")
    widget.shows("1Z1003")
    sent = widget.log.locator(".customer:not(.pending) .bubble")
    expect(sent).to_have_text(["where is order 1003", "thanks"])
    expect(widget.log.get_by_text("Please send it again")).to_have_count(2)


@pytest.mark.browser_errors("net::ERR_FAILED")
def test_a_message_whose_answer_was_lost_is_not_doubled(site, new_page):
    page = new_page()
    with_dead_sockets(page)
    widget = site.visit(page).open().say("hello")
    expect(widget.log.locator(".customer:not(.pending)")).to_have_count(1)

    def lose_answer(route):
        route.fetch()
        route.abort()

    page.route("**/messages/", lose_answer, times=1)
    with page.expect_response("**/messages/"):
        widget.say("thanks")
    page.reload()
    expect(widget.log.locator(".customer .bubble")).to_have_text(["hello", "thanks"])


def test_each_side_sees_the_other_typing(site, new_page, staff_page):
    widget, inbox = site.visit(new_page()).open().ask_for_person(), staff_page(site.server, "agent")
    inbox.evaluate(
        """conversation => {
            window.heard = [];
            window.socket = new WebSocket(`ws://${location.host}/ws/inbox/`);
            socket.onopen = () => socket.send(JSON.stringify({ type: "view", conversation }));
            socket.onmessage = ({ data }) => heard.push(JSON.parse(data));
        }""",
        widget.id,
    )
    wait_for(lambda: widget.id in inbox.evaluate("JSON.stringify(heard)"))
    inbox.evaluate("""socket.send('{"type": "typing"}')""")
    expect(widget.panel.get_by_role("status")).to_have_text("The team is typing")
    widget.box.press_sequentially("hello there")
    typing = "heard.filter(frame => frame.type === 'typing' && frame.author === 'customer').length"
    assert wait_for(lambda: inbox.evaluate(typing)) < 3


def test_progress_replaces_the_dots_until_the_next_message(site, new_page, screenshot):
    widget, send = play_frames(site, new_page())
    status = widget.panel.get_by_role("status")
    send(90, [], busy=True)
    expect(status.locator("i")).to_have_count(3)
    send(90, [], type="progress", text="Checking <b>your</b> order…")
    send(91, [], busy=True)
    expect(status).to_have_text("Checking <b>your</b> order…")
    expect(status.locator("i")).to_have_count(0)
    screenshot(widget.page, "widget-progress")
    send(92, [{"seq": 50, "text": "Found it"}], busy=True)
    expect(status.locator("i")).to_have_count(3)


def test_a_socket_that_never_sends_its_token_is_closed(site):
    with (
        connect(site.server.chat().socket_url) as socket,
        pytest.raises(ConnectionClosed, match="4408"),
    ):
        socket.recv(timeout=10)


@pytest.mark.browser_errors("status of 503")
def test_a_message_that_a_busy_server_turns_away_says_why_and_is_sent_later(site, new_page):
    page = new_page()
    widget = site.visit(page).open().ask_for_person()
    busy = {"code": "BUSY", "message": "We're busy just now."}
    cors = {"Access-Control-Allow-Origin": "*"}
    page.route("**/messages/", lambda r: r.fulfill(status=503, json=busy, headers=cors), times=1)
    widget.say("Anyone there?", until="Not sent yet")
    expect(page.get_by_text(busy["message"])).to_be_visible()
    widget.shows("Delivered to the team")
