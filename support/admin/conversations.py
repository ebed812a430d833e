from django.contrib import admin
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from audit.admin import ReadOnly
from orders.admin import rows_of
from support.models import Action, Conversation, Message
from support.tools.cards import describe


@admin.register(Conversation)
class ConversationAdmin(ReadOnly, ModelAdmin):
    list_display = fields = ["__str__", "customer", "control", "started_at", "active_at", "spent"]
    list_filter = ["control"]
    list_select_related = ["context", "usage"]
    ordering = ["-active_at"]
    search_fields = ["=context__customer", "context__name"]
    inlines = [
        rows_of(Message, "at", "author", "text"),
        rows_of(Action, "tool", "order", "amount", "status", "consent", "approver"),
    ]

    @admin.display(description=_("customer"))
    def customer(self, conversation: Conversation) -> str:
        return str(conversation.context)

    @admin.display(description=_("Claude"))
    def spent(self, conversation: Conversation) -> str:
        return str(getattr(conversation, "usage", "-"))


@admin.register(Action)
class ActionAdmin(ReadOnly, ModelAdmin):
    list_display = ["what", "customer", "status", "consent", "approver", "created_at"]
    list_filter = ["status", "tool"]
    ordering = ["-created_at"]
    search_fields = ["=order", "=customer"]
    fields = [*list_display, "conversation", "amount", "rule", "policy", "waived"]

    @admin.display(description=_("action"))
    def what(self, action: Action) -> str:
        return describe(action)
