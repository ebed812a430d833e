"""Waits that outlive a change of the clock.

A wait that must survive a restart is stored as a time of day. When the clock steps back, or returns
from a jump ahead, that time is too far off. So each periodic job first pulls its own waits back.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

SKEW = timedelta(seconds=5)  # between machines whose clocks are both right
NO_WAIT = timedelta(0)


def pull_back(rows: QuerySet[Any], column: str, wait: timedelta = NO_WAIT) -> None:
    """Brings a time that is further ahead than `wait` back to that.

    Never use it on a record of when something happened: the clock may be wrong now, not then.
    """
    latest = timezone.now() + wait
    too_late = rows.filter(**{f"{column}__gt": latest + SKEW})
    if too_late.exists():  # asked first, because on SQLite any update takes the write lock
        too_late.update(**{column: latest})


def pull_back_retries(rows: QuerySet[Any], wait_after: Callable[[int], timedelta]) -> None:
    """For an outbox, whose rows have `due_at` and count their `tries`."""
    waiting = rows.filter(due_at__gt=timezone.now() + SKEW)
    for tries in waiting.order_by().values_list("tries", flat=True).distinct():
        pull_back(rows.filter(tries=tries), "due_at", wait_after(tries) if tries else NO_WAIT)
