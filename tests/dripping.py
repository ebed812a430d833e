"""A peer that is never silent for long, and never finishes: no socket's timeout ends a call to it."""

import threading
import time
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler

from tests.loopback import Loopback
from tests.servers import wait_for

PAUSE = 0.05
STAMINA = 12  # seconds, so that a caller with no deadline fails its test and does not hang it
OPENINGS = {
    "headers": b"HTTP/1.1 200 OK\r\nX-Slow: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99999\r\n\r\n",
    "greeting": b"220 ",
}


class Dripper(Loopback):
    def __init__(self, part, stamina=STAMINA):
        super().__init__(Handler)
        self.opening, self.stamina = OPENINGS[part], stamina
        self.calls, self.open, self.closing = 0, set(), threading.Event()

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()

    @contextmanager
    def hung_up_on(self):
        """The block calls this peer, ends before the peer does, and leaves no connection open."""
        started = time.monotonic()
        yield
        assert self.calls
        wait_for(lambda: not self.open, self.stamina)
        assert time.monotonic() - started < self.stamina


class Handler(BaseRequestHandler):
    def handle(self):
        peer = self.server
        peer.calls += 1
        peer.open.add(self)
        give_up_at = time.monotonic() + peer.stamina
        with suppress(OSError):
            if peer.opening.startswith(b"HTTP"):
                self.request.recv(1 << 20)
            self.request.sendall(peer.opening)
            while time.monotonic() < give_up_at and not peer.closing.wait(PAUSE):
                self.request.sendall(b" ")
        peer.open.discard(self)
