from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from escalations.models.cases import Priority
from escalations.queue.schedule import Schedule, read_dates, read_spans

DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
TARGETS = ["urgent_minutes", "high_minutes", "normal_minutes"]


def time_zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(available_timezones())]


def shop_time_zone() -> str:
    return settings.TIME_ZONE


def day(name: StrOrPromise, default: str = "09:00-17:00") -> "models.CharField[str, str]":
    return models.CharField(name, max_length=100, blank=True, default=default)


def target(name: StrOrPromise, default: int) -> "models.PositiveSmallIntegerField[int, int]":
    return models.PositiveSmallIntegerField(
        name, default=default, validators=[MinValueValidator(1)]
    )


class Hours(models.Model):
    """One row: when staff answer, and how soon. The agent answers at any hour."""

    always_open = models.BooleanField(
        _("open around the clock"),
        default=True,
        help_text=_("Turn this off to use the weekly hours. Holidays count either way."),
    )
    time_zone = models.CharField(
        _("time zone"), max_length=60, choices=time_zones, default=shop_time_zone
    )
    monday = day(_("Monday"))
    tuesday = day(_("Tuesday"))
    wednesday = day(_("Wednesday"))
    thursday = day(_("Thursday"))
    friday = day(_("Friday"))
    saturday = day(_("Saturday"), "")
    sunday = day(_("Sunday"), "")
    holidays = models.TextField(
        _("holidays"), blank=True, help_text=_("One a line, the date first: 2030-12-25 Christmas")
    )
    urgent_minutes = target(_("urgent"), 5)
    high_minutes = target(_("high"), 15)
    normal_minutes = target(_("normal"), 60)
    reported_at = models.DateTimeField(null=True, editable=False)  # the last overdue e-mail

    class Meta:
        verbose_name = verbose_name_plural = _("opening hours")
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return str(_("Opening hours and response targets"))

    @classmethod
    def load(cls) -> "Hours":
        return cls.objects.get_or_create(pk=1)[0]

    def clean(self) -> None:
        errors = {}
        for field in [*DAYS, "holidays"]:
            try:
                (read_spans if field in DAYS else read_dates)(getattr(self, field))
            except ValueError as error:
                errors[field] = str(error)
        if errors:
            raise ValidationError(errors)
        if not self.always_open and not any(getattr(self, name) for name in DAYS):
            raise ValidationError(_("Give opening hours for at least one day."))

    @property
    def schedule(self) -> Schedule:
        week = ["00:00-24:00" if self.always_open else getattr(self, name) for name in DAYS]
        spans = [read_spans(text) for text in week]
        return Schedule(ZoneInfo(self.time_zone), spans, read_dates(self.holidays))

    def target_for(self, priority: int) -> timedelta:
        return timedelta(minutes=getattr(self, TARGETS[Priority.values.index(priority)]))

    def due(self, priority: int, since: datetime) -> datetime:
        return self.schedule.after(since, self.target_for(priority))
