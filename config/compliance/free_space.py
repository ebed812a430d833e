"""SQLite leaves copies of deleted rows in its pages and its log, until the file is rewritten."""

from datetime import datetime, timedelta

from django.db import OperationalError, connection
from django.utils import timezone

from audit.models import Event

QUICK = 100_000_000  # bytes. Writers wait while the file is rewritten.
QUIET = timedelta(minutes=5)
AT_THE_LATEST = timedelta(days=1)


def purge_free_space(*, wanted_since: datetime) -> bool:
    """False if it has to be tried again. PostgreSQL's files are left to its autovacuum."""
    if connection.vendor != "sqlite":
        return True
    if connection.in_atomic_block:
        return False
    now = timezone.now()
    chatting = Event.objects.filter(at__gt=now - QUIET, name="message.sent")
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if (
            cursor.fetchone()[0] > QUICK
            and now - wanted_since < AT_THE_LATEST
            and chatting.exists()
        ):
            return False
        try:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except OperationalError:
            return False
        busy, *_pages = cursor.fetchone()
    return not busy
