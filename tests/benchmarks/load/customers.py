"""A customer as the widget behaves: it posts over HTTP, repeats on a 5xx, and listens on a socket."""

import asyncio
import json
import re
import time
from uuid import uuid4

from websockets.asyncio.client import connect

from tests.benchmarks.peers.journeys import SCRIPT
from tests.cast import identity

PATIENCE = 180  # seconds, after which a reply counts as lost


class Customer:
    def __init__(self, port, number):
        self.port, self.name, self.prefix = port, f"shopper{number}", f"{number}A"
        self.messages, self.frame, self.token = [], {}, None
        self.sent = self.turned_away = 0
        self.last_sent = None
        self.news = asyncio.Event()

    async def arrive(self):
        self.path = "/api/v1/conversations/"
        started = await self.post("", identity=identity(self.name))
        self.path, self.token = f"{self.path}{started['id']}/", started["token"]
        url = f"ws://127.0.0.1:{self.port}/ws/conversations/{started['id']}/"
        self.socket = await connect(url, proxy=None, ping_interval=None, open_timeout=PATIENCE)
        await self.socket.send(json.dumps({"token": self.token, "after": 0}))
        self.listening = asyncio.create_task(self._listen())
        await self.until(lambda: self.frame)

    async def post(self, path, **fields):
        """Written by hand, because an HTTP library would take a tenth of the machine."""
        body = json.dumps(fields)
        head = [f"POST {self.path}{path} HTTP/1.1", "Host: 127.0.0.1", "Connection: close"]
        head += ["Content-Type: application/json", f"Content-Length: {len(body)}"]
        head += [f"Authorization: Bearer {self.token}"] if self.token else []
        while True:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            writer.write("\r\n".join([*head, "", body]).encode())
            answer = await reader.read()
            writer.close()
            if not answer.startswith(b"HTTP/1.1 503"):
                assert answer.startswith(b"HTTP/1.1 2"), answer[:500]
                return json.loads(answer.partition(b"\r\n\r\n")[2])
            self.turned_away += 1
            await asyncio.sleep(4)

    async def send(self, text):
        self.sent, self.last_sent = self.sent + 1, text
        text = re.sub(r"A(?=100\d)", self.prefix, text)
        await self.post("messages/", client_id=str(uuid4()), text=text, seen=len(self.messages))

    async def ask(self, text):
        """Returns the seconds until the socket brought the reply, which must be the right one."""
        started, before = time.monotonic(), len(self.said_by("agent"))
        await self.send(text)
        await self.until(lambda: len(self.said_by("agent")) > before)
        reply = self.said_by("agent")[before]
        assert SCRIPT[text].shows in reply["text"].replace(self.prefix, "A"), (text, reply)
        return reply["arrived"] - started

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self.news.clear()
                await self.news.wait()

    def said_by(self, author):
        return [message for message in self.messages if message["author"] == author]

    def check_order(self):
        """The socket stayed open, and brought every message once and in order."""
        assert not self.listening.done(), self.listening
        assert [m["seq"] for m in self.messages] == list(range(1, len(self.messages) + 1))
        assert len(self.said_by("customer")) == self.sent

    async def _listen(self):
        async for frame in self.socket:
            self.frame = json.loads(frame)
            self.messages += [m | {"arrived": time.monotonic()} for m in self.frame["messages"]]
            self.news.set()
