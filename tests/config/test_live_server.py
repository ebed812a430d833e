"""Through real processes: HTTP, the Celery worker and sockets."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.sockets import frame, listen, texts


@pytest.fixture(autouse=True)
def _nothing_goes_wrong_in_the_background(server):
    yield
    assert "Traceback" not in server.log.read_text()


def test_a_reply_is_pushed_to_the_socket(server):
    chat = server.chat()
    with listen(chat) as socket:
        assert frame(socket)["messages"] == []
        chat.send("where is order 1003")
        pushed = []
        while len(pushed) < 2:
            pushed += frame(socket)["messages"]
    assert [message["seq"] for message in pushed] == [1, 2]
    assert "1Z1003" in pushed[1]["text"]


def test_a_socket_catches_up_on_messages_control_and_cards(server):
    chat = server.chat()
    card = chat.say("cancel order 1002")["proposal"]["id"]
    chat.say("I want a person")
    with listen(chat, after=2) as socket:
        caught_up = frame(socket)
    assert [message["seq"] for message in caught_up["messages"]] == [3, 4]
    assert (caught_up["control"], caught_up["cards"]) == ("waiting", {card: "void"})


def test_a_socket_with_another_conversations_token_is_closed_unanswered(server):
    with (
        listen(server.chat(), token=server.chat().token) as socket,
        pytest.raises(ConnectionClosed, match="4403"),
    ):
        socket.recv(timeout=10)


def test_a_socket_from_a_strange_origin_is_refused(server):
    url = server.chat().socket_url
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(url, origin="https://elsewhere.example"),
    ):
        pass


@pytest.mark.parametrize(
    ("sent", "code"), [("[1", "4400"), ("x" * 70_000, "1009")], ids=["bad", "big"]
)
def test_a_bad_frame_closes_the_socket_with_its_reason(server, sent, code):
    with connect(server.chat().socket_url, compression=None) as socket:
        socket.send(sent)
        with pytest.raises(ConnectionClosed, match=code):
            socket.recv(timeout=10)


def test_an_oversized_request_is_refused_with_the_limit(server):
    response = server.chat().http.post("messages/", json={"text": "x" * 100_000})
    assert (response.status_code, response.json()["code"]) == (413, "TOO_LARGE")


def test_three_messages_within_a_second_are_all_considered(server):
    """Field fault 17."""
    chat = server.chat()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(chat.send, [f"where is order {n}" for n in (1001, 1003, 1004)]))
    replies = texts(chat.settled(), "agent")
    assert sorted(reply.split()[1] for reply in replies) == ["1001", "1003", "1004"]


def test_a_message_sent_twice_at_once_gets_one_reply(server):
    """Field fault 18."""
    chat, client_id = server.chat(), uuid4()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: chat.send("hello", client_id), range(4)))
    assert [message["author"] for message in chat.settled()["messages"]] == ["customer", "agent"]


def test_twenty_confirmations_at_once_pay_once(server):
    """Field fault 8."""
    chat = server.chat()
    card = chat.say("one mug in order 1001 arrived broken, refund please")["proposal"]["id"]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: chat.http.post(f"actions/{card}/confirm/"), range(20)))
    state = chat.settled()
    assert {answer.status_code for answer in answers} == {202}
    assert state["proposal"] is None
    assert sum("has been refunded" in text for text in texts(state, "agent")) == 1
    assert server.api("shop").get("/api/v1/store/orders/1001/").json()["refunded"] == "14.50"


def test_of_two_refunds_at_once_on_one_order_the_second_goes_to_staff(server):
    """Field fault 13."""
    chats = [server.chat(), server.chat()]
    cards = [
        chat.say(f"the {item} in order 1005 arrived broken, refund it")["proposal"]["id"]
        for chat, item in zip(chats, ["lamp", "kettle"], strict=True)
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda chat, card: chat.http.post(f"actions/{card}/confirm/"), chats, cards))
    outcomes = [chat.settled()["cards"][card] for chat, card in zip(chats, cards, strict=True)]
    assert sorted(outcomes) == ["done", "suspended"]
    assert server.api("shop").get("/api/v1/store/orders/1005/").json()["refunded"] == "30.00"


def test_set_mode_stops_a_running_server(server):
    chat = server.chat("c2")
    card = chat.say("cancel order 2001")["proposal"]["id"]
    server.run("set_mode", "read-only")
    chat.http.post(f"actions/{card}/confirm/")
    state = chat.settled()
    server.run("set_mode", "full")
    assert state["cards"][card] == "void"
    assert server.api("shop").get("/api/v1/store/orders/2001/").json()["status"] == "paid"


def test_after_a_crash_waiting_goes_on_and_a_stored_message_is_answered(server):
    """Field fault 5, and the sweeper."""
    waiting, unanswered = server.chat(), server.chat()
    waiting.say("I want a person")
    server.kill()
    server.shell(f"""
from uuid import UUID, uuid4
from django.db import connection
from support.conversations.customer import post_message
from django.db import transaction
with transaction.atomic():
    post_message(conversation_id=UUID("{unanswered.id}"), client_id=uuid4(), text="where is 1003", seen=0)
    connection.run_on_commit.clear()  # the wake-up is lost
""")
    server.start()
    assert "1Z1003" in texts(unanswered.settled(), "agent")[0]
    state = waiting.say("are you still there? where is order 1003")
    assert (state["control"], texts(state, "agent")) == ("waiting", [])
    assert state["messages"][-1]["recipient"] == "staff"


def test_serve_has_no_demo_pages(server):
    assert [httpx2.get(server.url + path).status_code for path in ("/", "/mailbox/")] == [404, 404]
