"""The dashboard's figures, from each day's counts."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate

from django.db import models
from django.db.models import Count, Max
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from escalations.models.cases import STRAIGHT_TO_STAFF
from escalations.quality.days import Day
from escalations.quality.periods import Period
from escalations.quality.shares import Share
from support.models import Standing
from support.models.help import UnansweredQuestion

GOOD_SCORES, BAD_SCORES = (4, 5), (1, 2)


class Ending(models.TextChoices):
    CONFIRMED = "confirmed", _("Resolved, confirmed")
    ASSUMED = "assumed", _("Resolved, assumed")
    UNRESOLVED = "unresolved", _("Not resolved")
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
    on_time: Share
    unanswered: int


def tally_conversations(period: Period, days: Mapping[date, Day]) -> Tally:
    tally = Tally([Counter() for _start in period.starts])
    for day, counted in days.items():
        column = tally.columns[period.column_of(day)]
        for standing, over, missed, trigger, score, number, microdollars in counted.conversations:
            tally.dollars += Decimal(microdollars) / 10**6
            if score:
                (tally.scores_with_staff if trigger else tally.scores_alone)[score] += number
            if missed is not None:
                tally.verdicts[missed] += number
            if trigger in STRAIGHT_TO_STAFF:
                tally.straight_to_staff += number
            elif trigger:
                tally.triggers[trigger] += number
                column[Ending.HANDED_OFF] += number
            elif standing:
                column[_ending(standing, score, missed, over)] += number
    return tally


def _ending(standing: str, score: int | None, missed: bool | None, over: bool) -> Ending:
    if missed or score in BAD_SCORES:
        return Ending.UNRESOLVED
    if score in GOOD_SCORES or standing == Standing.THANKED:
        return Ending.CONFIRMED
    if not over or standing == Standing.GREETED:
        return Ending.OPEN
    return Ending.ASSUMED if standing == Standing.ANSWERED else Ending.UNRESOLVED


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


def measure_waits(days: Iterable[Day]) -> Waits:
    """The clock starts at the handoff, so the agent's quick answers flatter nothing."""
    waits, on_time = Counter[int](), Counter[bool | None]()
    for day in days:
        waits.update(day.waits)
        for cases in day.cases:
            on_time[cases.on_time] += cases.number
    answered, seconds = waits.total(), sorted(waits)
    within = list(accumulate(waits[each] for each in seconds))

    def quantile(share: float) -> timedelta | None:
        return timedelta(seconds=seconds[bisect_left(within, share * answered)]) if waits else None

    unanswered = on_time.total() - answered
    return Waits(quantile(0.5), quantile(0.9), Share(on_time[True], answered), unanswered)


def count_unanswered(period: Period, most: int) -> tuple[int, list[tuple[str, int]]]:
    """How many there were, and the most frequent. Their words are personal, so no count is stored."""
    asked = UnansweredQuestion.objects.filter(asked_at__gte=period.since)
    alike = asked.values(words=Lower("text")).annotate(
        example=Max("text"), times=Count("*"), last=Max("id")
    )
    top = alike.order_by("-times", "-last")[:most]
    return asked.count(), [(group["example"], group["times"]) for group in top]
