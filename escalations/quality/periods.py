"""The stretches of time that the dashboard can show, in the shop's own days."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

LABELS = {7: _("7 days"), 30: _("30 days"), 91: _("13 weeks")}
USUAL = 30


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
    def starts(self) -> list[datetime]:
        """Where each of a chart's columns begins."""
        first = timezone.localdate() - timedelta(days=self.days - 1)
        days = (first + timedelta(days=n) for n in range(0, self.days, 7 if self.weekly else 1))
        return [datetime.combine(day, time(), timezone.get_current_timezone()) for day in days]

    @property
    def since(self) -> datetime:
        return self.starts[0]
