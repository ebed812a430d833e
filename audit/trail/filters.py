"""The filters of the trail's page."""

from datetime import UTC, datetime, time
from typing import Any

from django.contrib import messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.cache import cache
from django.db.models import Max, QuerySet
from django.forms import DateField, ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _
from unfold.contrib.filters.admin import DropdownFilter, RangeDateFilter, TextFilter

from audit.admin.search import with_key
from audit.models import Event
from audit.trail.staff_names import done_by

LATE = 1000  # on PostgreSQL, an event can commit after some with higher ids


class Exactly:
    parameter_name: str
    value: Any

    def queryset(self, request: HttpRequest, events: QuerySet[Event]) -> QuerySet[Event]:
        wanted = (self.value() or "").replace("\0", "").strip()
        return self.narrow(events, wanted) if wanted else events

    def narrow(self, events: QuerySet[Event], wanted: str) -> QuerySet[Event]:
        return events.filter(**{self.parameter_name: wanted})


class Typed(Exactly, TextFilter):
    def narrow(self, events: QuerySet[Event], wanted: str) -> QuerySet[Event]:
        return with_key(events, self.parameter_name, wanted)


class Acted(Typed):
    def narrow(self, events: QuerySet[Event], wanted: str) -> QuerySet[Event]:
        return done_by(events, wanted)


class Chosen(Exactly, DropdownFilter):
    def has_output(self) -> bool:
        return True  # Django ignores a filter that has no choices, and would show every event

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, value) for value in sorted(_values_of(self.parameter_name)) if value]


def _values_of(field: str) -> set[str]:
    """Events never change, so only those since the last look are read."""
    through, known = cache.get(f"audit.{field}", (0, set()))
    newest = Event.objects.aggregate(newest=Max("pk", default=0))["newest"]
    since = Event.objects.filter(pk__gt=through - LATE if through <= newest else 0)
    values: set[str] = set(since.values_list(field, flat=True).distinct()) | known
    cache.set(f"audit.{field}", (newest, values), None)
    return values


class Days(RangeDateFilter):
    """Whole days in UTC, as the list shows them. Unfold's own range ends as its last day begins."""

    def queryset(self, request: HttpRequest, events: QuerySet[Event]) -> QuerySet[Event]:
        for end, lookup, moment in [("from", "at__gte", time.min), ("to", "at__lte", time.max)]:
            if given := self.used_parameters.get(f"at_{end}"):
                try:
                    day = DateField().clean(given)
                except ValidationError as error:
                    messages.error(request, _("“%s” is not a date.") % given)
                    raise IncorrectLookupParameters from error
                events = events.filter(**{lookup: datetime.combine(day, moment, UTC)})
        return events


def by(field: str, kind: type[Exactly]) -> type[Any]:
    title = Event._meta.get_field(field).verbose_name  # type: ignore[union-attr]
    return type(f"By{field.title()}", (kind,), {"title": title, "parameter_name": field})
