"""The stretches of time that the dashboard can show, in the shop's own days."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

LABELS = {7: _("7 days"), 30: _("30 days"), 91: _("13 weeks")}
USUAL = 30


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())


@dataclass(frozen=True)
class Period:
    """It ends with today."""

    days: int = USUAL

    @classmethod
    def named(cls, text: str) -> "Period":
        return cls(next((days for days in LABELS if str(days) == text), USUAL))

    @property
    def weekly(self) -> bool:
        return self.days > USUAL

    @cached_property
    def dates(self) -> list[date]:
        today = timezone.localdate()
        return [today - timedelta(days=ago) for ago in reversed(range(self.days))]

    @cached_property
    def starts(self) -> list[datetime]:
        """Where each of a chart's columns begins."""
        return [start_of(day) for day in self.dates[:: 7 if self.weekly else 1]]

    def column_of(self, day: date) -> int:
        return (day - self.dates[0]).days // (7 if self.weekly else 1)

    @property
    def since(self) -> datetime:
        return self.starts[0]
