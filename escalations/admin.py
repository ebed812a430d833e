from typing import Any

from django.contrib import admin
from django.forms import ModelForm
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from audit.admin.lists import WordSearch
from audit.trail.events import Actor
from escalations.compliance import admin as trail  # noqa: F401  (registers the trail's page)
from escalations.models import Hours, SavedReply
from escalations.models.hours import DAYS, TARGETS
from escalations.quality import admin as quality  # noqa: F401  (registers the bad cases)
from escalations.queue.hours_form import HoursForm
from escalations.queue.opening_hours import change_hours
from escalations.staff import admin as staff  # noqa: F401  (registers accounts and tokens)
from orders.admin.single_row import SingleRow


@admin.register(Hours)
class HoursAdmin(SingleRow, MergesEdits, ModelAdmin):
    form = HoursForm
    fieldsets = [
        (None, {"fields": ["always_open", "time_zone"]}),
        (
            _("Weekly hours"),
            {
                "fields": [*DAYS, "holidays"],
                "description": _(
                    "A day with no times is closed. For a break, fill in a second pair."
                ),
            },
        ),
        (
            _("Response targets"),
            {
                "fields": [tuple(TARGETS)],
                "description": _("Minutes of opening time that a customer may wait, by priority."),
            },
        ),
    ]

    def save_model(self, request: Any, obj: Hours, form: ModelForm[Hours], change: bool) -> None:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        change_hours(actor=Actor.staff(request.user), **changes)


@admin.register(SavedReply)
class SavedReplyAdmin(WordSearch, Audited, MergesEdits, ModelAdmin):
    list_display = search_fields = ["title", "text"]
