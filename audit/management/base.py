"""The base class of every `counterhand` command that uses the database."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections
from filelock import FileLock

from audit.privacy.hash_keys import keep_hash_keys

MIGRATION_LOCK = 0x436F756E


class MigratingCommand(BaseCommand):
    """A command that migrates the database first, so that it works on an empty data folder."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        output = super().execute(*args, **options)
        keep_hash_keys()
        return output


def migrate() -> None:
    """Bring the database up to date. Processes that start together take turns."""
    try:
        with FileLock(settings.DATA_DIR / "migrate.lock"), _database_lock():
            call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise CommandError(f"The database cannot be used: {error}") from error


@contextmanager
def _database_lock() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    # Through a pooler only a transaction can hold a lock, and migrations commit as they go. So it is
    # held on a second connection. Those who wait keep none busy, because a pooler may have few.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as holder:
        holder.set_autocommit(False)
        with holder.cursor() as cursor:
            ask = "SELECT pg_try_advisory_xact_lock(%s)"
            while not cursor.execute(ask, [MIGRATION_LOCK]).fetchone()[0]:
                holder.rollback()
                time.sleep(0.1)
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            holder.rollback()
