"""Lets two people edit one row in the admin, and loses neither's work.

A page carries a fingerprint of each value that it opened with. Saving writes only the fields that
were changed on that page. If someone else changed one of those meanwhile, the page comes back as
it was typed and says so. Saving it again then replaces their value.
"""

import hashlib
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django.contrib.admin.utils import unquote
from django.db.models import Model, QuerySet
from django.forms import BoundField, ModelForm
from django.http import HttpRequest
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

SEEN = "_seen"  # the hidden input: "name:fingerprint", with spaces between


class MergingForm(ModelForm[Any]):
    """Goes first among a form's bases, so that the others validate the merged values."""

    moving: Collection[str] = ()  # fields that change by themselves: what was typed wins
    opened_as: Model | None = None  # the row as the page showed it, if the page does not say

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.notices: list[str] = []
        self.editable = [field for field in self if not field.field.disabled]
        self.seen = {field.html_name: _fingerprint(field.initial) for field in self.editable}
        if self.is_bound and self.opened_as:
            self.seen = type(self)(instance=self.opened_as).seen
        sent = (pair.partition(":") for pair in self.data.get(SEEN, "").split())
        self.seen |= {name: value for name, _colon, value in sent if name in self.seen}

    def clean(self) -> dict[str, Any] | None:
        if not self.instance._state.adding:
            valid = [field for field in self.editable if field.name in self.cleaned_data]
            self.changed_data = [field.name for field in valid if self._merge(field)]
        elif self.data.get(SEEN):
            gone = _("Someone deleted this while you were editing it. Save to add it again.")
            self.add_error(None, gone)
        return super().clean()

    def _merge(self, field: BoundField) -> bool:
        """Return whether the field is to be saved."""
        seen, stored = self.seen[field.html_name], _fingerprint(field.initial)
        typed = _fingerprint(self.cleaned_data[field.name])
        if typed == stored or seen == stored:
            return typed != stored
        words = {"field": field.label, "value": _in_words(field)}
        if typed == seen:
            self.cleaned_data[field.name] = field.initial
            if field.name not in self.moving:
                kept = _("“%(field)s” was changed while you were editing. That change is kept.")
                self.notices.append(kept % words)
            return False
        if field.name in self.moving:
            moved = _("“%(field)s” had changed to %(value)s. Your figure has replaced that.")
            self.notices.append(moved % words)
            return True
        self.seen[field.html_name] = stored
        clash = _(
            "Someone else changed this while you were editing. Save again to replace theirs, "
            "which is: %(value)s"
        )
        self.add_error(field.name, clash % words)
        return False


class MergesEdits(ModelAdmin):
    """For every admin class whose rows can be edited. An inline's form is a `MergingForm`."""

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        merging: Any = type(form)(form.__name__, (MergingForm, form), {})
        merging.base_fields = form.base_fields
        return merging

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        may_restore = SEEN in request.POST and self.has_add_permission(request)
        if object_id and may_restore and not super().get_object(request, unquote(object_id)):
            # It was deleted, so what was typed is offered as a new one, with the key that it had.
            typed: Any = request.POST.copy()
            typed.setdefault(self.opts.pk.name, unquote(object_id))
            request.POST, object_id = typed, None
        return super().changeform_view(request, object_id, *args, **kwargs)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        saving = request.method == "POST" and request.path.endswith("/change/")
        return self.lock_for_saving(row) if row and saving else row

    def lock_for_saving(self, row: Any) -> Any:
        """Return the row as it is now. Other saves wait for this one."""
        return self.model.objects.select_for_update(no_key=True).filter(pk=row.pk).first()

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        inlines = [inline.formset for inline in context["inline_admin_formsets"]]
        forms = _merging(context["adminform"].form, inlines) if context["original"] else []
        pairs = (f"{name}:{value}" for form in forms for name, value in form.seen.items())
        context["seen"] = " ".join(pairs)
        context.setdefault("draft_key", request.path)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        for each in _merging(form, formsets):
            for notice in each.notices:
                self.message_user(request, notice, "warning")


def _merging(form: Any, formsets: Iterable[Any]) -> list[MergingForm]:
    forms = [form, *(row for rows in formsets for row in rows)]
    return [each for each in forms if isinstance(each, MergingForm)]


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(_as_text(value).encode(errors="replace")).hexdigest()[:16]


def _as_text(value: Any) -> str:
    """The same for a stored value as for that value after a round trip through its field."""
    match value:
        case None:
            return ""
        case list() | QuerySet():
            return ", ".join(sorted(map(_as_text, value)))
        case Decimal():
            return f"{value.normalize():f}"
        case datetime():
            return f"{value.astimezone(UTC):%F %T} UTC"
    return normalize_newlines(str(value)).strip()


def _in_words(field: BoundField) -> str:
    if isinstance(field.initial, bool):
        return _("yes") if field.initial else _("no")
    text = _as_text(field.initial)
    labels = {str(value): label for value, label in getattr(field.field, "choices", ())}
    return str(labels.get(text, text)) or _("(empty)")
