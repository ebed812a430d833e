"""The dashboard's figures, from each day's counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from math import ceil
from statistics import median

from django.db import models
from django.db.models import Count, Max
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from escalations.models import Escalation, Hours
from escalations.models.cases import STRAIGHT_TO_STAFF
from escalations.quality.days import Conversations, Day
from escalations.quality.periods import Period
from escalations.quality.shares import Share
from support.conversations.handoff import Trigger
from support.models import Standing
from support.models.help import UnansweredQuestion

GOOD_SCORES, BAD_SCORES = (4, 5), (1, 2)


class Ending(models.TextChoices):
    CONFIRMED = "confirmed", _("Resolved, confirmed")
    ASSUMED = "assumed", _("Resolved, assumed")
    UNRESOLVED = "unresolved", _("Not resolved")
    TASK = "task", _("Left to staff as a task")
    HANDED_OFF = "handed-off", _("Handed off")
    OPEN = "open", _("Under way, or nothing asked")


@dataclass
class Tally:
    """Conversations that began in a period. Each counts once, under its first handoff."""

    columns: list[Counter[Ending]]
    triggers: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[bool] = field(default_factory=Counter)  # True: it was missed
    scores_alone: Counter[int] = field(default_factory=Counter)
    scores_with_staff: Counter[int] = field(default_factory=Counter)
    straight_to_staff: int = 0
    dollars: Decimal = Decimal(0)

    @property
    def endings(self) -> Counter[Ending]:
        return sum(self.columns, Counter())

    @property
    def served(self) -> int:
        return self.endings.total()

    @property
    def missed(self) -> Share:
        return Share(self.verdicts[True], self.verdicts.total())

    @property
    def handed_off(self) -> Share:
        return Share(self.triggers.total(), self.served)

    @property
    def resolved(self) -> int:
        return self.endings[Ending.CONFIRMED] + self.endings[Ending.ASSUMED]

    @property
    def dollars_a_resolution(self) -> Decimal | None:
        return self.dollars / self.resolved if self.resolved else None


@dataclass(frozen=True)
class Alarms:
    trigger: str
    rule: str
    raised: int
    false: Share  # of those that staff marked


@dataclass(frozen=True)
class Waits:
    median: timedelta | None
    ninetieth: timedelta | None
    on_time: Share  # of those that were answered, or should have been by now
    unanswered: int
    overdue: int  # of the unanswered


def tally_conversations(period: Period, days: Mapping[date, Day]) -> Tally:
    tally = Tally([Counter() for _start in period.starts])
    for day, counted in days.items():
        column = tally.columns[period.column_of(day)]
        for group in counted.conversations:
            trigger, score, number = group.trigger, group.score, group.number
            tally.dollars += Decimal(group.microdollars) / 10**6
            if score:
                (tally.scores_with_staff if trigger else tally.scores_alone)[score] += number
            if group.missed is not None:
                tally.verdicts[group.missed] += number
            if trigger in STRAIGHT_TO_STAFF:
                tally.straight_to_staff += number
            elif trigger:
                tally.triggers[trigger] += number
                column[Ending.HANDED_OFF] += number
            elif group.standing:
                column[_ending(group)] += number
    return tally


def _ending(group: Conversations) -> Ending:
    if group.missed or group.failed or group.score in BAD_SCORES:
        return Ending.UNRESOLVED
    if group.left_to_staff:
        return Ending.TASK
    if group.score in GOOD_SCORES or group.standing == Standing.THANKED:
        return Ending.CONFIRMED
    if not group.over or group.standing == Standing.GREETED:
        return Ending.OPEN
    return Ending.ASSUMED if group.standing == Standing.ANSWERED else Ending.UNRESOLVED


def count_alarms(days: Iterable[Day]) -> list[Alarms]:
    """The rules with the most false alarms come first."""
    marks = defaultdict[tuple[str, str], Counter[bool | None]](Counter)
    for cases in (cases for day in days for cases in day.cases):
        if cases.trigger not in STRAIGHT_TO_STAFF:
            marks[cases.trigger, cases.rule][cases.needed] += cases.number
    alarms = [
        Alarms(trigger, rule, needed.total(), Share(needed[False], needed[False] + needed[True]))
        for (trigger, rule), needed in sorted(marks.items())
    ]
    return sorted(alarms, key=lambda each: (-each.false.count, -each.raised))


def measure_waits(period: Period, days: Iterable[Day]) -> Waits:
    """The clock starts at the handoff, so the agent's quick answers flatter nothing."""
    waits, on_time = Counter[int](), Counter[bool | None]()
    for day in days:
        waits.update(day.waits)
        for cases in day.cases:
            on_time[cases.on_time] += cases.number
    seconds, overdue = sorted(waits.elements()), _count_overdue(period)
    answered = len(seconds)
    return Waits(
        median=timedelta(seconds=median(seconds)) if seconds else None,
        ninetieth=timedelta(seconds=seconds[ceil(answered * 9 / 10) - 1]) if seconds else None,
        on_time=Share(on_time[True], answered + overdue),
        unanswered=on_time.total() - answered,
        overdue=overdue,
    )


def _count_overdue(period: Period) -> int:
    """Handoffs with no first answer by their target. Time alone changes this, so it is not stored.

    It does not go by `due_at`, which a snooze clears.
    """
    hours, now = Hours.load(), timezone.now()
    waiting = Escalation.open().filter(first_wait=None, opened_at__gte=period.since)
    handoffs = waiting.exclude(trigger=Trigger.TAKEOVER).values_list("priority", "opened_at")
    return sum(hours.due(priority, opened_at) < now for priority, opened_at in handoffs)


def count_unanswered(period: Period, most: int) -> tuple[int, list[tuple[str, int]]]:
    """How many there were, and the most frequent. Their words are personal, so no count is stored."""
    asked = UnansweredQuestion.objects.filter(asked_at__gte=period.since)
    alike = asked.values(words=Lower("text")).annotate(
        example=Max("text"), times=Count("*"), last=Max("id")
    )
    top = alike.order_by("-times", "-last")[:most]
    return asked.count(), [(group["example"], group["times"]) for group in top]
