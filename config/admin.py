from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from audit.admin import ReadOnly
from audit.lists import LongList
from config.models import Delivery, Token, Webhook

admin.site.unregister([User, Group])  # groups are the roles, and config.roles owns those


@admin.register(User)
class StaffAdmin(UserAdmin[User], ModelAdmin):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "first_name", "email", "role", "is_active"]
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        (_("Role"), {"fields": ["groups", "is_active", "is_staff", "is_superuser"]}),
    ]

    @admin.display(description=_("role"))
    def role(self, user: User) -> str:
        return "owner" if user.is_superuser else ", ".join(g.name for g in user.groups.all())

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff |= not change
        super().save_model(request, obj, form, change)


@admin.register(Token)
class TokenAdmin(ModelAdmin):
    """Deleting a token revokes it. `counterhand create_token` makes one."""

    list_display = readonly_fields = ["user", "created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(Webhook)
class WebhookAdmin(ModelAdmin):
    list_display = ["url", "active"]

    def get_readonly_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[str]:
        return ["secret"] if obj else []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its log goes with it, though nobody may delete a delivery by itself."""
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
        deliveries.update(due_at=timezone.now(), tries=0)
