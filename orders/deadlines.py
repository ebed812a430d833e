"""Limits how long a call to another system may take.

A socket's timeout starts again with every byte, so a peer that drips them outlasts it. Every
outside call is therefore a coroutine, which `finish` runs on one background loop and cancels on time.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from django.db import connection

R = TypeVar("R")

DEFAULT_SECONDS = 10  # for a call outside any deadline
HANGING_UP = 0.5  # seconds for a cancelled call to clear up. After that it does so unwatched.
RESOLVERS = 64  # threads, so that one name that is slow to resolve does not hold up the others

_give_up_at: ContextVar[float | None] = ContextVar("give_up_at", default=None)
_starting = threading.Lock()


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


def finish(call: Coroutine[Any, Any, R], seconds: float) -> R:
    """Returns the call's result, or cancels it and raises `TimeoutError` once `seconds` have passed.

    An outer deadline that ends sooner still holds. The call must not use the database.
    """
    import anyio  # slow to import, and most commands call nobody

    with within(seconds):
        seconds = seconds_left()
    if seconds <= 0:
        call.close()
        raise TimeoutError("The time ran out before the call was made.")

    async def on_time() -> R:
        # httpx puts a cancelled connection away safely only under anyio's kind of cancellation.
        with anyio.fail_after(seconds):
            return await call

    release_database()
    try:
        return asyncio.run_coroutine_threadsafe(on_time(), _loop()).result(seconds + HANGING_UP)
    except TimeoutError as error:
        raise TimeoutError(f"No whole answer came within {round(seconds, 1):g} s.") from error


def call_soon(step: Callable[[], object]) -> None:
    """Runs a quick step on the calls' loop. Their sessions may be touched only from there."""
    _loop().call_soon_threadsafe(step)


def release_database() -> None:
    """A worker has more threads than connections, so one that waits gives its own back."""
    if not connection.in_atomic_block:  # as it is in `simulate`
        connection.close()


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(RESOLVERS, "resolver"))
    threading.Thread(target=loop.run_forever, name="outside calls", daemon=True).start()
    return loop
