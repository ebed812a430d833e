"""The figures as the page draws them. Lengths are percentages, for SVG that needs no script."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from statistics import fmean

from django_stubs_ext import StrOrPromise

from escalations.inbox.labels import rule_label
from escalations.models import BadCase
from escalations.quality import figures
from escalations.quality.days import Day, read_days
from escalations.quality.figures import Alarms, Ending, Tally, Waits
from escalations.quality.periods import Period
from escalations.quality.shares import Share
from escalations.quality.spending import caps_in_force
from support.agent.claude.spending import Cap
from support.conversations.handoff import Trigger

TARGET = (3, 5)  # percent of conversations handed off
FAULTS = (Trigger.ANOMALY, Trigger.TOOL_FAILURE)
AXES = (1, 2, 5, 10, 20, 30, 40, 50, 100)
QUESTIONS = 5


@dataclass(frozen=True)
class Span:
    start: float
    length: float
    tone: str = ""


@dataclass(frozen=True)
class Scale:
    """A value on an axis from zero to `top`, with a range to read it against."""

    top: int
    value: float
    band: Span

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Scale":
        top = next((top for top in AXES if top >= 1.2 * max(value, high)), 100)
        return cls(top, 100 * value / top, Span(100 * low / top, 100 * (high - low) / top))


@dataclass(frozen=True)
class Bar:
    label: StrOrPromise
    share: Share
    length: float
    tone: str = ""


@dataclass(frozen=True)
class Column:
    start: datetime
    counts: list[tuple[StrOrPromise, int]]
    spans: list[Span]


@dataclass(frozen=True)
class Scores:
    count: int
    mean: float | None

    @classmethod
    def of(cls, scores: Counter[int]) -> "Scores":
        return cls(scores.total(), fmean(scores, list(scores.values())) if scores else None)


@dataclass
class Dashboard:
    period: Period

    @cached_property
    def days(self) -> dict[date, Day]:
        return read_days(self.period)

    @cached_property
    def tally(self) -> Tally:
        return figures.tally_conversations(self.period, self.days)

    @cached_property
    def waits(self) -> Waits:
        return figures.measure_waits(self.period, self.days.values())

    @cached_property
    def unanswered(self) -> tuple[int, list[tuple[str, int]]]:
        return figures.count_unanswered(self.period, QUESTIONS)

    def alarms(self) -> list[tuple[str, Alarms]]:
        alarms = figures.count_alarms(self.days.values())
        return [(rule_label(each.trigger, each.rule), each) for each in alarms]

    def caps(self) -> list[Cap]:
        return caps_in_force()

    def open_bad_cases(self) -> int:
        return BadCase.objects.filter(fixed=False).count()

    def miss_scale(self) -> Scale:
        return Scale.of(self.tally.missed.percent, *self.tally.missed.interval)

    def handoff_scale(self) -> Scale:
        return Scale.of(self.tally.handed_off.percent, *TARGET)

    def against_target(self) -> int:
        """-1 under it, 0 on it and 1 over it, going by the figure as it is shown."""
        shown = round(self.tally.handed_off.percent, 1)
        return (shown > TARGET[1]) - (shown < TARGET[0])

    def triggers(self) -> list[tuple[Share, list[Bar]]]:
        """The ordinary handoffs, and then the faults, each with its subtotal."""
        counts, served = self.tally.triggers.most_common(), self.tally.served
        bars = [
            Bar(Trigger(name).label, Share(count, served), 100 * count / counts[0][1], tone)
            for name, count in counts
            for tone in ["unresolved" if name in FAULTS else "handed-off"]
        ]
        groups = [[bar for bar in bars if bar.tone == t] for t in ("handed-off", "unresolved")]
        return [(Share(sum(bar.share.count for bar in group), served), group) for group in groups]

    def endings(self) -> list[Bar]:
        shares = {ending: Share(self.tally.endings[ending], self.tally.served) for ending in Ending}
        return [Bar(ending.label, share, share.percent, ending) for ending, share in shares.items()]

    @property
    def busiest(self) -> int:
        return max(column.total() for column in self.tally.columns)

    def columns(self) -> list[Column]:
        columns, busiest = [], self.busiest
        for start, counts in zip(self.period.starts, self.tally.columns, strict=True):
            present, top, spans = [ending for ending in Ending if counts[ending]], 100.0, []
            for ending in present:
                length = 100 * counts[ending] / busiest
                spans.append(Span(top := top - length, length, ending))
            columns.append(Column(start, [(e.label, counts[e]) for e in present], spans))
        return columns

    def ratings(self) -> dict[str, Scores]:
        alone, with_staff = self.tally.scores_alone, self.tally.scores_with_staff
        groups = {"all": alone + with_staff, "alone": alone, "with_staff": with_staff}
        return {name: Scores.of(scores) for name, scores in groups.items()}

    def stars(self) -> list[Bar]:
        scores = self.tally.scores_alone + self.tally.scores_with_staff
        shares = {score: Share(scores[score], scores.total()) for score in range(5, 0, -1)}
        return [Bar(f"{n} ★", share, share.percent, "confirmed") for n, share in shares.items()]
