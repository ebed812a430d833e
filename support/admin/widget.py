from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import URLField
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.widgets import (
    UnfoldAdminColorInputWidget,
    UnfoldAdminTextareaWidget,
    UnfoldAdminTextInputWidget,
)

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from audit.trail.events import Actor, record
from orders.admin.single_row import SingleRow
from orders.port import get_store
from support.channels.chat.widget.checklist import list_steps
from support.models import WidgetSettings
from support.models.widget import Rating


class WidgetForm(forms.ModelForm[WidgetSettings]):
    class Meta:
        model = WidgetSettings
        fields = ["name", "colour", "greeting", "privacy_url", "origins"]
        widgets = {
            "colour": UnfoldAdminColorInputWidget,
            "greeting": UnfoldAdminTextareaWidget({"rows": 2}),
            "origins": UnfoldAdminTextareaWidget({"rows": 3}),
        }


@admin.register(WidgetSettings)
class WidgetSettingsAdmin(SingleRow, MergesEdits, ModelAdmin):
    form = WidgetForm
    saved_message = _("Saved. Customers see it within five minutes.")
    formfield_overrides = {
        URLField: {"assume_scheme": "https", "widget": UnfoldAdminTextInputWidget}
    }
    change_form_outer_before_template = "widget/set_up.html"

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        address = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
        steps, script = list_steps(request.user), address + reverse("widget-script")
        tag = f'<script src="{script}" async></script>'
        own = get_store().snippet(script)
        context |= {
            "steps": steps,
            "steps_done": sum(step.done for step in steps),
            "snippet": own.code if own else tag,
            "store_snippet": own,
        }
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response

    def save_model(self, request: Any, obj: WidgetSettings, form: WidgetForm, change: bool) -> None:
        obj.save()
        if changes := {name: form.cleaned_data[name] for name in form.changed_data}:
            actor = Actor.staff(request.user)
            record("widget.changed", actor=actor, summary=", ".join(changes), changes=changes)


@admin.register(Rating)
class RatingAdmin(ReadOnly, LongList):
    list_display = fields = ["score", "comment", "conversation", "at"]
    list_filter = ["score"]
    list_select_related = ["conversation"]
    ordering = ["-id"]
