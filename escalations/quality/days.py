"""Counts a day's conversations and cases, and keeps the counts until something in that day changes.

Nothing on the path of a message knows of this. Every change to a conversation leaves an audit
event, so the trail says which days have to be counted again.
"""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db.models import Case, Count, Exists, F, Max, Min, OuterRef, Q, Subquery, Sum, When
from django.utils import timezone
from pydantic import BaseModel, TypeAdapter

from audit.models import Event, Seal
from escalations.models import CountedDays, Escalation, StaffTask
from escalations.quality.periods import LABELS, Period, start_of
from escalations.quality.verdicts import OVER_AFTER, is_over
from escalations.queue.staff_tasks import CONFLICTS
from support.conversations.handoff import Trigger
from support.models import Action, Conversation, Status
from support.models.action import RESERVING
from support.models.widget import Rating

# The customer agreed to it, and it did not happen. "Overruled" is their own change of mind.
FELL_THROUGH = Q(status=Status.FAILED) | (
    Q(status=Status.VOID) & ~Q(consent="") & ~Q(rule="overruled")
)


class Conversations(NamedTuple):
    standing: str
    over: bool
    missed: bool | None
    failed: bool  # an action fell through, and was not made up for
    left_to_staff: bool  # it opened a task
    trigger: str | None  # of the first handoff
    score: int | None  # the latest
    number: int
    microdollars: int


class Cases(NamedTuple):
    trigger: str
    rule: str
    needed: bool | None
    on_time: bool | None
    number: int


class Day(BaseModel):
    """Those that began on it, in groups that are alike. It holds nothing personal."""

    conversations: list[Conversations] = []
    cases: list[Cases] = []
    waits: dict[int, int] = {}  # how many cases were first answered after so many seconds


_DAYS = TypeAdapter(dict[date, Day])


def read_days(period: Period) -> dict[date, Day]:
    """As they are now, however old the stored counts are."""
    kept = _still_true()
    first = Conversation.objects.aggregate(first=Min("started_at", default=timezone.now()))["first"]
    opening = timezone.localdate(first)
    return {day: kept.get(day) or _count(day) for day in period.dates if day >= opening}


def store_days() -> None:
    """The row is written whole, so of two workers that race, either leaves a true one."""
    # Read first. No event can still commit below a seal, as one can below the highest id.
    through = Seal.objects.aggregate(last=Max("last_event", default=0))["last"]
    marks = {"through": through, "at": timezone.now(), "time_zone": settings.TIME_ZONE}
    days = _DAYS.dump_json(read_days(Period(max(LABELS)))).decode()
    CountedDays.objects.update_or_create(pk=1, defaults={"days": days, **marks})


def _still_true() -> dict[date, Day]:
    stored = CountedDays.objects.filter(time_zone=settings.TIME_ZONE).first()
    if stored is None:
        return {}
    # Falling silent is the one change that leaves no event.
    lately = Conversation.objects.filter(active_at__gte=stored.at - OVER_AFTER)
    touched = Event.objects.filter(pk__gt=stored.through).values("conversation")
    moments: list[datetime] = [
        *lately.values_list("started_at", flat=True),
        *Conversation.objects.filter(pk__in=touched).values_list("started_at", flat=True),
        *Escalation.objects.filter(conversation__in=touched).values_list("opened_at", flat=True),
    ]
    zone = timezone.get_current_timezone()
    changed = {moment.astimezone(zone).date() for moment in moments}
    return {
        day: each for day, each in _DAYS.validate_json(stored.days).items() if day not in changed
    }


def _count(day: date) -> Day:
    start, end = start_of(day), start_of(day + timedelta(days=1))
    here = {"conversation": OuterRef("pk")}
    handoffs = Escalation.objects.filter(**here).order_by("id")
    ratings = Rating.objects.filter(**here).order_by("-resolution")
    made_up_for = Action.objects.filter(
        Q(order=OuterRef("order")) | Q(tool="place_order"),  # which gets its number only then
        conversation=OuterRef("conversation"),
        tool=OuterRef("tool"),
        created_at__gt=OuterRef("created_at"),
        status__in=RESERVING,
    )
    # A conflict with the shop's system is nothing that the customer asked for.
    tasks = StaffTask.objects.filter(**here).exclude(kind__in=CONFLICTS)
    groups = (
        Conversation.objects.filter(started_at__gte=start, started_at__lt=end)
        .values(
            "standing",
            over=Case(When(is_over(), then=True), default=False),
            missed=F("review__missed"),
            failed=Exists(Action.objects.filter(FELL_THROUGH, ~Exists(made_up_for), **here)),
            left_to_staff=Exists(tasks),
            trigger=Subquery(handoffs.values("trigger")[:1]),
            score=Subquery(ratings.values("score")[:1]),
        )
        .annotate(number=Count("*"), microdollars=Sum("usage__microdollars", default=0))
    )
    opened = Escalation.objects.filter(opened_at__gte=start, opened_at__lt=end)
    cases = opened.exclude(trigger=Trigger.TAKEOVER).values_list(*Cases._fields[:-1], "first_wait")
    alike = Counter(case[:-1] for case in cases)
    return Day(
        conversations=[Conversations(**group) for group in groups],
        cases=[Cases._make([*kind, number]) for kind, number in alike.items()],
        waits=Counter(round(wait.total_seconds()) for *_kind, wait in cases if wait is not None),
    )
