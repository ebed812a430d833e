"""Listens to a conversation's socket on a live server."""

import json
from contextlib import contextmanager

from websockets.sync.client import connect


@contextmanager
def listen(chat, after=0, token=None):
    with connect(chat.socket_url) as socket:
        socket.send(json.dumps({"token": token or chat.token, "after": after}))
        yield socket


def frame(socket):
    return json.loads(socket.recv(timeout=10))


def texts(state, author):
    return [message["text"] for message in state["messages"] if message["author"] == author]
