"""Waiting for a remote store: the time that is left, and what must not be held meanwhile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection

DEFAULT_SECONDS = 10  # for a call outside any deadline

_give_up_at: ContextVar[float | None] = ContextVar("give_up_at", default=None)


def seconds_left() -> float:
    give_up_at = _give_up_at.get()
    return DEFAULT_SECONDS if give_up_at is None else give_up_at - time.monotonic()


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """An outer deadline that ends sooner still holds."""
    if _give_up_at.get() is not None:
        seconds = min(seconds, seconds_left())
    outer = _give_up_at.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _give_up_at.reset(outer)


def release_database() -> None:
    """A worker has more threads than connections, so one that waits gives its own back."""
    if not connection.in_atomic_block:  # as it is in `simulate`
        connection.close()
