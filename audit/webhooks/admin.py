"""The admin pages for webhooks and their deliveries."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet, URLField
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminTextInputWidget

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from audit.trail.events import Actor, record
from audit.webhooks.models import Delivery, Webhook


@admin.register(Webhook)
class WebhookAdmin(Audited, MergesEdits, ModelAdmin):
    list_display = ["url", "active"]
    formfield_overrides = {
        URLField: {"assume_scheme": "https", "widget": UnfoldAdminTextInputWidget}
    }

    def get_readonly_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[str]:
        return ["secret"] if obj else []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Let its deliveries be deleted with it, though nobody may delete one by itself."""
        shown, counts, _needed, protected = super().get_deleted_objects(objs, request)
        return shown, counts, set(), protected


@admin.register(Delivery)
class DeliveryAdmin(ReadOnly, LongList):
    list_display = fields = ["event", "webhook", "tries", "answer", "due_at", "delivered_at"]
    list_filter = [("delivered_at", admin.EmptyFieldListFilter)]
    actions = ["send_again"]

    def has_resend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("config.change_webhook")

    @admin.action(description=_("Send again"), permissions=["resend"])
    def send_again(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        events = list(deliveries.values_list("event", flat=True))
        record("webhooks.sent_again", actor=Actor.staff(request.user), events=events)
        deliveries.update(due_at=timezone.now(), tries=0)
