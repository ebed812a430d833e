"""Whether a worker is alive. Only taking a task counts, so a process that is stuck does not."""

import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import caches
from redis import RedisError

LASTS = 15  # seconds; an idle worker takes a periodic job every 2

_beaten_at = float("-inf")


def beat(*_: Any, **__: Any) -> None:
    global _beaten_at
    if time.monotonic() - _beaten_at >= 1:
        _beaten_at = time.monotonic()
        with suppress(RedisError, OSError):  # the task matters more
            if settings.REDIS_URL:
                caches["pulse"].set("worker", True, LASTS)
            else:  # a file expires by the clock, which can be set, and one machine's uptime cannot
                caches["pulse"].set("worker", _beaten_at, None)


def end() -> None:
    """For the only worker, once it has stopped."""
    caches["pulse"].delete("worker")


def worker_is_alive() -> bool:
    beaten = caches["pulse"].get("worker", float("-inf"))
    return beaten is True or bool(abs(time.monotonic() - beaten) < LASTS)
