import json
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from audit.models import Event
from audit.trail import personal_part
from audit.wording import describe


class ReadOnly:
    """For admin pages whose rows only the product's own services may write."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def show_json(value: Any) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return format_html('<pre style="white-space: pre-wrap">{}</pre>', text) if value else "-"


@admin.register(Event)
class EventAdmin(ReadOnly, ModelAdmin):
    list_display = ["time", "who", "what", "tool", "order", "rule", "in_conversation"]
    list_display_links = ["time"]
    list_filter = ["actor_kind", "name", "tool", "rule", "at"]
    list_select_related = ["content"]
    search_fields = ["customer__exact", "order__exact", "actor__exact"]
    search_help_text = _("A customer id, an order number or a staff account")
    show_full_result_count = False
    fields = [
        *["time", "who", "what", "name", "in_conversation", "customer", "order", "tool", "rule"],
        *["facts", "personal", "content_hash"],
    ]

    @admin.display(description=_("time (UTC)"), ordering="at")
    def time(self, event: Event) -> str:
        return format_html('<span style="white-space: nowrap">{}</span>', f"{event.at:%F %T}")

    @admin.display(description=_("who"))
    def who(self, event: Event) -> str:
        return f"{event.get_actor_kind_display()} {event.actor}"

    @admin.display(description=_("what happened"))
    def what(self, event: Event) -> str:
        return Truncator(describe(event)).chars(140)

    @admin.display(description=_("conversation"))
    def in_conversation(self, event: Event) -> str:
        if event.conversation is None:
            return "-"
        link = '<a href="/admin/audit/event/?conversation={}&o=1">{}</a>'
        return format_html(link, event.conversation, event.conversation.hex[:8])

    @admin.display(description=_("facts"))
    def facts(self, event: Event) -> str:
        return show_json(event.data)

    @admin.display(description=_("personal content"))
    def personal(self, event: Event) -> str:
        return show_json(personal_part(event))
