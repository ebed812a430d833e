"""The dashboard's figures. The database counts, and no query reads a message or an audit event."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from math import ceil

from django.db import models
from django.db.models import Case, Count, F, Max, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from escalations.models import Escalation
from escalations.models.cases import STRAIGHT_TO_STAFF
from escalations.quality.periods import Period
from escalations.quality.shares import Share
from escalations.quality.verdicts import is_over
from support.handoff import Trigger
from support.models import Conversation, Standing
from support.models.help import UnansweredQuestion
from support.models.widget import Rating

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


def tally_conversations(period: Period) -> Tally:
    here = {"conversation": OuterRef("pk")}
    # Cutting a time down to its day would call Python for each row, on SQLite.
    columns = [When(started_at__gte=at, then=n) for n, at in enumerate(period.starts)]
    groups = (
        Conversation.objects.filter(started_at__gte=period.since)
        .values(
            "standing",
            column=Case(*reversed(columns)),
            over=Case(When(is_over(), then=True), default=False),
            missed=F("review__missed"),
            trigger=Subquery(
                Escalation.objects.filter(**here).order_by("id").values("trigger")[:1]
            ),
            score=Subquery(
                Rating.objects.filter(**here).order_by("-resolution").values("score")[:1]
            ),
        )
        .annotate(count=Count("*"), microdollars=Sum("usage__microdollars", default=0))
    )
    tally = Tally([Counter() for _start in period.starts])
    for group in groups:
        trigger, score, count = group["trigger"], group["score"], group["count"]
        tally.dollars += Decimal(group["microdollars"]) / 10**6
        if score:
            (tally.scores_with_staff if trigger else tally.scores_alone)[score] += count
        if group["missed"] is not None:
            tally.verdicts[group["missed"]] += count
        if trigger in STRAIGHT_TO_STAFF:
            tally.straight_to_staff += count
        elif trigger:
            tally.triggers[trigger] += count
            tally.columns[group["column"]][Ending.HANDED_OFF] += count
        elif group["standing"]:
            ending = _ending(group["standing"], score, group["missed"], group["over"])
            tally.columns[group["column"]][ending] += count
    return tally


def _ending(standing: str, score: int | None, missed: bool | None, over: bool) -> Ending:
    if missed or score in BAD_SCORES:
        return Ending.UNRESOLVED
    if score in GOOD_SCORES or standing == Standing.THANKED:
        return Ending.CONFIRMED
    if not over or standing == Standing.GREETED:
        return Ending.OPEN
    return Ending.ASSUMED if standing == Standing.ANSWERED else Ending.UNRESOLVED


def count_alarms(period: Period) -> list[Alarms]:
    """The rules with the most false alarms come first."""
    rules = (
        _escalations(period)
        .exclude(trigger__in=STRAIGHT_TO_STAFF)
        .values_list("trigger", "rule")
        .annotate(raised=Count("*"), false=Count("id", Q(needed=False)), marked=Count("needed"))
        .order_by("-false", "-raised", "trigger", "rule")
    )
    return [
        Alarms(trigger, rule, raised, Share(false, marked))
        for trigger, rule, raised, false, marked in rules
    ]


def measure_waits(period: Period) -> Waits:
    """The clock starts at the handoff, so the agent's quick answers flatter nothing."""
    cases = _escalations(period)
    counts = cases.aggregate(
        all=Count("*"), answered=Count("first_wait"), in_time=Count("id", Q(on_time=True))
    )
    answered = counts["answered"]
    waits = cases.exclude(first_wait=None).order_by("first_wait")

    def quantile(share: float) -> timedelta | None:
        rank = max(ceil(share * answered) - 1, 0)
        return next(iter(waits.values_list("first_wait", flat=True)[rank : rank + 1]), None)

    on_time = Share(counts["in_time"], answered)
    return Waits(quantile(0.5), quantile(0.9), on_time, counts["all"] - answered)


def count_unanswered(period: Period, most: int) -> tuple[int, list[tuple[str, int]]]:
    """How many there were, and the most frequent with their counts."""
    asked = UnansweredQuestion.objects.filter(asked_at__gte=period.since)
    alike = asked.values(words=Lower("text")).annotate(
        example=Max("text"), times=Count("*"), last=Max("id")
    )
    top = alike.order_by("-times", "-last")[:most]
    return asked.count(), [(group["example"], group["times"]) for group in top]


def _escalations(period: Period) -> QuerySet[Escalation]:
    return Escalation.objects.filter(opened_at__gte=period.since).exclude(trigger=Trigger.TAKEOVER)
