"""Opening a connection costs more than a turn's queries do, so a server keeps some idle."""

import atexit
import sqlite3
from collections import deque
from contextlib import suppress
from typing import Any

from django.db.backends.sqlite3 import base

MOST_IDLE = 20

_idle: deque[sqlite3.Connection] | None = None


def keep_connections() -> None:
    """Only for a process that stays with one file: others may delete or replace theirs."""
    global _idle
    _idle = deque()
    atexit.register(_close_idle)


def _close_idle() -> None:
    """The last connection to close empties the write-ahead log."""
    while _idle:
        _idle.pop().close()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        if _idle:
            with suppress(IndexError):  # another thread was quicker
                return _idle.pop()
        return super().get_new_connection(conn_params)

    def _close(self) -> None:
        raw = self.connection
        spoilt = self.in_atomic_block or self.errors_occurred or raw.in_transaction
        if _idle is None or len(_idle) >= MOST_IDLE or spoilt:
            super()._close()  # type: ignore[misc]
        else:
            _idle.append(raw)
