"""Arithmetic on opening hours. It touches no database."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

DAY = timedelta(days=1)
SPAN = re.compile(r"\s*([01]?\d|2[0-3]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)\s*")
UNTIL = re.compile(r"(?:[-–—~/至到]+|\.+|to|until)\s*(\d{4}-\d\d-\d\d)\s*")
HORIZON = 3660  # days. It ends the search in a schedule that hardly ever opens

Span = tuple[timedelta, timedelta]  # on the wall clock, from midnight


class Holiday(NamedTuple):
    first: date
    last: date
    name: str


def read_spans(text: str) -> list[Span]:
    """Reads "09:00-12:00, 13:00-17:00". A span that ends before it starts runs overnight."""
    spans = []
    for part in re.split("[,，]", text) if text.strip() else []:
        if not (found := SPAN.fullmatch(part)):
            raise ValueError(_("Write hours like this: 09:00-12:00, 13:00-17:00"))
        start, end = (timedelta(hours=int(found[n]), minutes=int(found[n + 1])) for n in (1, 3))
        spans.append((start, end if end > start else end + DAY))
    return sorted(spans)


def read_holidays(text: str) -> Iterator[Holiday]:
    """Reads lines such as "2030-12-25 Christmas" and "2030-12-24 - 2030-12-26 Christmas"."""
    for line in filter(None, map(str.strip, text.splitlines())):
        day, name = [*line.split(maxsplit=1), ""][:2]
        try:
            first = last = date.fromisoformat(day)
        except ValueError:
            message = _("“%(line)s” does not start with a date such as 2030-12-25.")
            raise ValueError(message % {"line": line}) from None
        with suppress(ValueError):  # then it is all a name
            if (until := UNTIL.match(name)) and (end := date.fromisoformat(until[1])) >= first:
                last, name = end, name[until.end() :]
        yield Holiday(first, last, name)


def read_dates(text: str) -> set[date]:
    return {
        first + offset * DAY
        for first, last, _name in read_holidays(text)
        for offset in range(min((last - first).days + 1, HORIZON))
    }


@dataclass(frozen=True)
class Schedule:
    zone: ZoneInfo
    week: list[list[Span]]  # Monday first
    holidays: set[date]

    def next_open(self, moment: datetime) -> datetime:
        """The moment itself, if the shop is open then."""
        return self.after(moment, timedelta())

    def after(self, moment: datetime, open_time: timedelta) -> datetime:
        """When this much opening time will have passed."""
        for start, end in self._openings(moment):
            moment = max(moment, start)  # spans may overlap
            if moment + open_time < end:
                return moment + open_time
            if moment < end:
                moment, open_time = end, open_time - (end - moment)
        return moment + open_time

    def _openings(self, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
        """In UTC, where a subtraction is right across a change of the clocks."""
        today = moment.astimezone(self.zone).date()
        for offset in range(-1, HORIZON):
            day = today + offset * DAY
            midnight = datetime.combine(day, time(), self.zone)
            for start, end in [] if day in self.holidays else self.week[day.weekday()]:
                yield (midnight + start).astimezone(UTC), (midnight + end).astimezone(UTC)
