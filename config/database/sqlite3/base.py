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
from audit.database.cleaning import CleaningOperations, CleaningWrapper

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

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """Django begins each transaction with this, and ends it with this or with `close`."""
        self.validate_no_atomic_block()
        if autocommit:
            self._let_next_write()  # first, because Django now runs the commit hooks
        elif force_begin_transaction_with_broken_autocommit:
            self._wait_to_write()
        try:
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        except BaseException:
            self._let_next_write()
            raise

    def close(self) -> None:
        self.validate_thread_sharing()
        self._let_next_write()
        if _idle is not None and len(_idle) < MOST_IDLE and self._is_reusable():
            raw, self.connection = self.connection, None
            _idle.append(raw)
        super().close()

    def _is_reusable(self) -> bool:
        if self.connection is None or self.in_atomic_block or self.errors_occurred:
            return False
        return not self.connection.in_transaction

    def _wait_to_write(self) -> None:
        if _idle is not None:
            if not _writing.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("database is locked")
            self.writes = True

    def _let_next_write(self) -> None:
        if self.writes:
            self.writes = False
            _writing.release()
