"""A database keeps copies of deleted rows until it is told to clear them out."""

from datetime import datetime, timedelta

from django.apps import apps
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from audit.models import Event

QUICK = 100_000_000  # bytes. Writers wait while the file is rewritten.
QUIET = timedelta(minutes=5)
AT_THE_LATEST = timedelta(days=1)
OLD_READERS = timedelta(minutes=2)  # PostgreSQL keeps whatever an open transaction could still see


def purge_free_space(*, wanted_since: datetime) -> bool:
    """False if it has to be tried again."""
    if connection.in_atomic_block:
        return False
    purge = _rewrite_sqlite if connection.vendor == "sqlite" else _vacuum_postgresql
    try:
        return purge(abs(timezone.now() - wanted_since))  # the clock may have been set back
    except OperationalError:
        return False


def _vacuum_postgresql(waited: timedelta) -> bool:
    """It holds nobody up. The planner's statistics quote sample values, so they are made anew."""
    if waited < OLD_READERS:
        return False
    tables = {connection.ops.quote_name(model._meta.db_table) for model in apps.get_models()}
    names = ", ".join(sorted(tables))
    with connection.cursor() as cursor:
        # No limit on waiting for a lock applies to VACUUM, and an import can hold one for minutes.
        with transaction.atomic():
            cursor.execute(f"LOCK TABLE {names} IN SHARE UPDATE EXCLUSIVE MODE")
        cursor.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {names}")
    return True


def _rewrite_sqlite(waited: timedelta) -> bool:
    chatting = Event.objects.filter(at__gt=timezone.now() - QUIET, name="message.sent")
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if cursor.fetchone()[0] > QUICK and waited < AT_THE_LATEST and chatting.exists():
            return False
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        busy, *_pages = cursor.fetchone()
    return not busy
