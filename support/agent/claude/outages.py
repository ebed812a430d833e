"""Notices that the shop is running without Claude, and that Claude is back."""

import threading
import time
from collections import Counter

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from support.agent.claude.spending import is_day_spent, list_caps
from support.models import Fallbacks, Outage, Policy

LOOK_EVERY = 10  # seconds between looks for an outage that another process recorded

_failures: Counter[str] = Counter()  # in a row, in this process
_looked_at: dict[str, float] = {}
_counting = threading.Lock()


def ongoing() -> QuerySet[Outage]:
    return Outage.objects.exclude(since=None).order_by("since")


def note_failure(subject: str, reason: str, *, limit: int) -> bool:
    """Returns whether there have been `limit` in a row, which is an outage."""
    with _counting:
        _failures[subject] += 1
        if _failures[subject] < limit:
            return False
    _begin(subject, reason)
    return True


def note_success(subject: str) -> None:
    with _counting:
        now, failed = time.monotonic(), _failures.pop(subject, 0)
        if not failed and now < _looked_at.get(subject, -LOOK_EVERY) + LOOK_EVERY:
            return
        _looked_at[subject] = now
    _end(ongoing().filter(subject=subject))


def review() -> None:
    """Begins and ends the outages that no call reveals: a day's budget, and a change of settings."""
    if not settings.ANTHROPIC_API_KEY:
        if Outage.objects.exists():
            Outage.objects.all().delete()  # the owner has turned Claude off, so it is not "back"
        return
    possible, policy = [settings.MODEL, settings.FAST_MODEL, Outage.ANSWERS], Policy.current()
    for subject, guests in ((Outage.CUSTOMERS_BUDGET, False), (Outage.GUESTS_BUDGET, True)):
        allowed = all(cap.dollars for cap in list_caps(policy) if cap.guests == guests)
        if allowed and is_day_spent(policy, guests=guests):  # a budget of nothing is a choice
            _begin(subject, "")
            possible.append(subject)
    _end(ongoing().exclude(subject__in=possible))


def count_fallback(cause: str) -> None:
    Fallbacks.objects.bulk_create([Fallbacks(cause=cause)], ignore_conflicts=True)
    Fallbacks.objects.filter(cause=cause).update(turns=F("turns") + 1)


def _begin(subject: str, reason: str) -> None:
    if not ongoing().filter(subject=subject).exists():
        began = {"since": timezone.now(), "reason": reason}
        Outage.objects.update_or_create(subject=subject, defaults=began)


def _end(outages: QuerySet[Outage]) -> None:
    if outages.exists():
        with transaction.atomic():  # on SQLite, only a transaction queues for the write lock
            outages.update(since=None, reason="")
