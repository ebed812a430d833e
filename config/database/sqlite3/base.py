"""What a server does differently, once it has called `keep_connections`.

It keeps idle connections, because opening one costs more than a turn's queries. And its threads
queue for the write lock, because SQLite would have them poll for it, up to 100 ms apart.
"""

import atexit
import sqlite3
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base, operations

from audit.admin.search import text_matches
from config.database.cleaning import CleaningOperations, CleaningWrapper

MOST_IDLE = 20

_idle: deque[sqlite3.Connection] | None = None
_writing = threading.Lock()


def keep_connections() -> None:
    """Only for a process that stays with one file: others may delete or replace theirs."""
    global _idle
    _idle = deque()
    atexit.register(_close_idle)


def _close_idle() -> None:
    """The last connection to close empties the write-ahead log."""
    while _idle:
        _idle.pop().close()


class DatabaseOperations(CleaningOperations, operations.DatabaseOperations):
    pass


class DatabaseWrapper(CleaningWrapper, base.DatabaseWrapper):
    ops_class = DatabaseOperations
    writes = False

    def get_new_connection(self, conn_params: Any) -> Any:
        if _idle:
            with suppress(IndexError):  # another thread was quicker
                return _idle.pop()
        raw = super().get_new_connection(conn_params)
        raw.create_function("text_matches", 3, text_matches, deterministic=True)
        return raw

    def _start_transaction_under_autocommit(self) -> None:
        if _idle is not None:
            if not _writing.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("database is locked")
            self.writes = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._let_next_write()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django ends every transaction with this, or else by closing the connection."""
        self._let_next_write()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _let_next_write(self) -> None:
        if self.writes:
            self.writes = False
            _writing.release()

    def _close(self) -> None:
        self._let_next_write()
        raw = self.connection
        spoilt = self.in_atomic_block or self.errors_occurred or raw.in_transaction
        if _idle is None or len(_idle) >= MOST_IDLE or spoilt:
            super()._close()  # type: ignore[misc]
        else:
            _idle.append(raw)
