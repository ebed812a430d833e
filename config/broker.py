"""Kombu's in-memory broker, made to wake its consumer at once instead of polling."""

import threading
import time
from contextlib import suppress
from typing import Any

from celery.exceptions import WorkerShutdown
from kombu.transport import memory

_published = threading.Event()
_stopping = threading.Event()


def stop_consumer() -> None:
    """Makes this process's worker take no more tasks, and end once those under way have."""
    _stopping.set()
    _published.set()


class Channel(memory.Channel):
    def basic_publish(self, *arguments: Any, **options: Any) -> None:
        super().basic_publish(*arguments, **options)
        _published.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        give_up_at = time.monotonic() + (timeout or 1)
        while True:
            _published.clear()  # before looking, so that nothing published after the look is missed
            if _stopping.is_set():
                raise WorkerShutdown(0)
            with suppress(TimeoutError):  # nothing is waiting
                super().drain_events(connection, timeout=0)
                return
            if not _published.wait(give_up_at - time.monotonic()):
                raise TimeoutError
