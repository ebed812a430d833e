"""Puts what staff change in the admin into the trail, in the admin's own transaction."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Model, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest

from audit.trail.events import Actor, record


class Audited:
    """For every admin class that saves by itself, and not through a service that records."""

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        if isinstance(form, ModelForm):  # the password's form is none, and has its own event
            changes = _changes(form)
            for row in (row for rows in formsets or () for row in rows if row.has_changed()):
                changes[str(row.instance)] = _changes(row)
            if add or changes:
                _record("admin.added" if add else "admin.changed", request, form.instance, changes)
        return super().construct_change_message(request, form, formsets, add)  # type: ignore[misc]

    def log_deletions(self, request: HttpRequest, queryset: Iterable[Model]) -> Any:
        for row in queryset:
            _record("admin.deleted", request, row, {})
        return super().log_deletions(request, queryset)  # type: ignore[misc]


def _changes(form: ModelForm[Any]) -> dict[str, Any]:
    return {
        name: {"from": _as_text(form.initial.get(name)), "to": _as_text(form.cleaned_data[name])}
        for name in form.changed_data
        if "password" not in name
    }


def _as_text(value: Any) -> str:
    if isinstance(value, list | QuerySet):
        return ", ".join(sorted(map(str, value)))
    return "" if value is None else str(value)


def _record(name: str, request: HttpRequest, row: Model, changes: dict[str, Any]) -> None:
    record(
        name,
        actor=Actor.staff(request.user),
        model=row._meta.label_lower,
        key=str(row.pk),
        fields=list(changes),
        personal={"text": f"{row._meta.verbose_name} “{row}”", "changes": changes},
    )
