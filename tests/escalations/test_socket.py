"""The inbox's socket, on a real server."""

import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.escalations.sockets import sign_in


def listen(server, http=None, **options):
    cookie = {"Cookie": f"sessionid={http.cookies['sessionid']}"} if http else {}
    url = f"ws://127.0.0.1:{server.port}/ws/inbox/"
    return connect(url, additional_headers=cookie, **{"origin": server.url} | options)


def frames_until(socket, wanted):
    frames = [json.loads(socket.recv(10))]
    while not wanted(frames[-1]):
        frames.append(json.loads(socket.recv(10)))
    return frames


def view(socket, chat):
    socket.send(json.dumps({"type": "view", "conversation": chat.id}))
    frames_until(socket, lambda frame: frame["conversation"] == chat.id)


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        frames_until(socket, lambda _: False)
    return closed.value.rcvd.code


def waiting(server):
    chat = server.chat()
    chat.http.post("person/")
    return chat


@pytest.mark.parametrize("origin", ["https://elsewhere.example", None])
def test_a_staff_session_opens_no_socket_from_another_origin(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        listen(server, sign_in(server, "agent"), origin=origin).close()


def test_a_stranger_opens_no_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        listen(server).close()


def test_signing_out_closes_the_socket(server):
    http = sign_in(server, "agent")
    with listen(server, http) as socket:
        socket.recv(10)
        http.post("/admin/logout/")
        assert close_code(socket) == 4403


def test_a_disabled_accounts_socket_closes_and_sends_nothing_more(server):
    with listen(server, sign_in(server, "agent2")) as socket:
        socket.recv(10)
        server.shell("User.objects.filter(username='agent2').update(is_active=False)")
        waiting(server)
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(5)


@pytest.mark.parametrize("frame", ["[", '{"type": "x"}', '{"type": "view", "conversation": 7}'])
def test_a_malformed_frame_closes_the_socket_with_a_reason(server, frame):
    with listen(server, sign_in(server, "agent")) as socket:
        socket.send(frame)
        assert close_code(socket) == 4400


def test_colleagues_see_each_other_come_and_go(server):
    chat = waiting(server)
    supervisor = sign_in(server, "supervisor")
    with listen(server, sign_in(server, "agent")) as first:
        view(first, chat)
        for _ in range(10):  # some of these tabs close while a frame is on its way to them
            with listen(server, supervisor) as second:
                view(second, chat)
                frames_until(first, lambda frame: frame["viewers"] == ["supervisor"])
            frames_until(first, lambda frame: frame["viewers"] == [])


def test_the_customer_sees_a_reply_being_typed_and_no_sign_of_a_note(server):
    chat, http = waiting(server), sign_in(server, "agent")
    api = f"/api/v1/inbox/conversations/{chat.id}"
    with (
        connect(chat.socket_url) as customer,
        listen(server, http) as staff,
        listen(server, sign_in(server, "supervisor")) as colleague,
    ):
        customer.send(json.dumps({"token": chat.token}))
        customer.recv(10)
        view(staff, chat)
        view(colleague, chat)
        staff.send(json.dumps({"type": "typing", "private": True}))
        typing = frames_until(colleague, lambda frame: frame["type"] == "typing")[-1]
        assert typing["name"] == "agent"
        http.post(
            f"{api}/notes/", json={"client_id": "1" * 32, "text": "Secret"}
        ).raise_for_status()
        http.post(f"{api}/messages/", json={"client_id": "2" * 32, "text": "Hello"})
        frames = frames_until(customer, lambda frame: "Hello" in json.dumps(frame))
        assert not any(word in json.dumps(frames) for word in ["Secret", "typing"])

        staff.send(json.dumps({"type": "typing", "private": False}))
        frames_until(customer, lambda frame: frame == {"type": "typing", "author": "staff"})
        customer.send(json.dumps({"type": "typing"}))
        frames_until(staff, lambda frame: frame.get("author") == "customer")
