from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from audit.trail.events import Actor
from orders.admin.columns import LINK, Labels, columns_of, inline_of
from support.conversations import handoff
from support.conversations.changes import changing, note_look
from support.models import Action, Conversation, Message
from support.tools.cards import describe


@admin.register(Conversation)
class ConversationAdmin(ReadOnly, LongList):
    list_display = fields = [
        "__str__",
        "customer",
        "control",
        "degraded",
        "started_at",
        "active_at",
        "spent",
    ]
    list_filter = ["control"]
    list_select_related = ["context", "usage"]
    ordering = ["-active_at"]
    search_keys = ["context__customer", Lower("context__email")]
    search_fields = ["context__name", "context__email"]
    actions = ["restore"]
    inlines = [
        inline_of(Message, "at", "author", "text"),
        inline_of(Action, "tool", "order", "amount", "status", "consent", "approver"),
    ]

    def get_list_display(self, request: HttpRequest) -> list[str]:
        replays = request.user.has_perm("audit.view_event")
        return [*self.list_display, *(["replay"] if replays else [])]

    def render_change_form(self, request: HttpRequest, *args: Any, obj: Any, **more: Any) -> Any:
        note_look(obj, request.user)
        return super().render_change_form(request, *args, obj=obj, **more)

    def has_restore_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("escalations.work_inbox")

    @admin.action(description=_("Lift degraded mode"), permissions=["restore"])
    def restore(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> None:
        for pk in conversations.exclude(degraded="").values_list("pk", flat=True):
            with changing(pk) as conversation:
                handoff.restore(conversation, Actor.staff(request.user))

    @admin.display(description=_("customer"))
    def customer(self, conversation: Conversation) -> str:
        return str(conversation.context)

    @admin.display(description=_("audit trail"))
    def replay(self, conversation: Conversation) -> str:
        return format_html(LINK, reverse("replay", args=[conversation.pk]), _("Replay"))

    @admin.display(description=_("Claude"))
    def spent(self, conversation: Conversation) -> str:
        return str(getattr(conversation, "usage", "-"))


@admin.register(Action)
class ActionAdmin(ReadOnly, LongList):
    form = Labels
    list_display = ["what", "customer", "status", "consent", "approver", "created_at"]
    list_filter = ["status", "tool"]
    ordering = ["-created_at"]
    search_keys = ["order", "customer", Lower("conversation__context__email")]
    search_fields = ["order", "conversation__context__name", "conversation__context__email"]
    details = columns_of(Action, "conversation", "amount", "rule", "policy", "waived")
    fields = readonly_fields = [*list_display, *details]

    @admin.display(description=_("action"))
    def what(self, action: Action) -> str:
        return describe(action)
