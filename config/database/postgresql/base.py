"""Django's backend, with nothing kept in a session, so that it works through a pooler.

In transaction mode, PgBouncer refuses start-up options and may serve each transaction from another
session. So settings last for a transaction, and so do cursors.
"""

import re
from typing import Any, Self

from django.db.backends.postgresql import base, operations
from psycopg import ClientCursor
from psycopg.pq import TransactionStatus

from audit.database.cleaning import CleaningOperations, CleaningWrapper

# On a large table, compiling a search takes twenty times as long as running it.
SETTINGS = "SET LOCAL lock_timeout = '20s'; SET LOCAL jit = off;"
# Some forms of these cannot share a transaction, even with a setting.
ALONE = re.compile(r"\s*(ALTER|CALL|CLUSTER|CREATE|DISCARD|DO|DROP|REINDEX|VACUUM)\b", re.I)


class Cursor(ClientCursor[Any]):
    """Sends the settings with a transaction's first statement, which costs no round trip."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        if not self._begins_transaction or (self.connection.autocommit and _runs_alone(query)):
            return super().execute(query, params, **options)
        text = query if isinstance(query, str) else query.as_string(self)
        super().execute(f"{SETTINGS} {text}", params, **options)
        for _setting in range(SETTINGS.count(";")):
            self.nextset()
        return self

    def executemany(self, *arguments: Any, **options: Any) -> None:
        if self._begins_transaction:
            super().execute(SETTINGS)
        super().executemany(*arguments, **options)

    @property
    def _begins_transaction(self) -> bool:
        return self.connection.pgconn.transaction_status == TransactionStatus.IDLE


def _runs_alone(query: Any) -> bool:
    return not isinstance(query, str) or bool(ALONE.match(query))


class DatabaseOperations(CleaningOperations, operations.DatabaseOperations):
    pass


class DatabaseWrapper(CleaningWrapper, base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        if "options" not in params:  # an operator's own, in DATABASE_URL, replace ours
            params["cursor_factory"] = Cursor
        return params

    def chunked_cursor(self) -> Any:
        """Outside a transaction, `iterator()` reads all of its rows at once."""
        self.ensure_connection()
        if self.connection.pgconn.transaction_status == TransactionStatus.IDLE:
            if self.connection.autocommit:
                return self.cursor()
            self.connection.execute("")  # begins the transaction, with the settings
        return super().chunked_cursor()
