"""The filters of the trail's page."""

from datetime import UTC, datetime, time
from typing import Any

from django.contrib import messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.forms import DateField, ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _
from unfold.contrib.filters.admin import DropdownFilter, RangeDateFilter, TextFilter

from audit.models import Event


class Exactly:
    parameter_name: str
    value: Any

    def queryset(self, request: HttpRequest, events: QuerySet[Event]) -> QuerySet[Event]:
        wanted = (self.value() or "").replace("\0", "").strip()
        return events.filter(**{self.parameter_name: wanted}) if wanted else events


class Typed(Exactly, TextFilter):
    pass


class Chosen(Exactly, DropdownFilter):
    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        values = Event.objects.values_list(self.parameter_name, flat=True).distinct()
        return [(value, value) for value in sorted(values) if value]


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
