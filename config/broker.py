"""Kombu's in-memory broker, made to wake its consumer at once instead of polling."""

import threading
import time
from queue import Empty
from typing import Any

from kombu.transport import memory

_published = threading.Event()
_stopping = threading.Event()


def stop_waiting() -> None:
    """Celery sees that it should stop only between two waits for a message."""
    _stopping.set()
    _published.set()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        _published.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        assert self.cycle is not None
        give_up_at = time.monotonic() + (timeout or 1)
        while True:
            _published.clear()  # before looking, so that nothing published after the look is missed
            try:
                self.cycle.get(self._deliver, timeout=timeout)
            except Empty:
                if _stopping.is_set() or not _published.wait(give_up_at - time.monotonic()):
                    raise TimeoutError from None
            else:
                return
