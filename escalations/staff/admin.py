"""The admin pages for staff accounts and API tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from audit.admin.lists import WordSearch
from audit.trail.events import Actor, record
from escalations.staff.models import Token
from escalations.staff.signin import devices
from escalations.staff.signin.owners import OWNER_FLAGS, object_to_losing
from orders.admin.row_actions import for_each
from support.models import Policy

ROLE_FIELDS = ["groups", "is_active", "is_staff", "is_superuser"]
ROLE_LABELS = {
    "agent": _("Agent: works in the inbox, ships orders and receives returns"),
    "supervisor": _("Supervisor: also edits the policy, articles and settings, and imports"),
    "compliance": _("Compliance: reads and exports everything, and changes nothing"),
    "shop": _("Shop: for a program that uses the shop API"),
}

admin.site.unregister([User, Group])  # groups are the roles, and roles.py owns those
admin.site.unregister([TOTPDevice, StaticDevice])  # their pages would show everyone's keys


class RoleField(forms.ModelMultipleChoiceField[Group]):
    def label_from_instance(self, group: Group) -> str:
        return str(ROLE_LABELS.get(group.name, group.name))


class NeedsRole(forms.BaseModelForm[User]):
    def clean(self) -> dict[str, Any]:
        """Require a role of an active account, which could otherwise open nothing."""
        super().clean()
        cleaned = self.cleaned_data
        needs_one = cleaned.get("is_active", True) and not cleaned.get("is_superuser")
        if needs_one and "groups" in cleaned and not cleaned["groups"]:
            self.add_error("groups", _("Choose a role."))
        return cleaned


class NewStaffForm(NeedsRole, UserCreationForm):
    pass


class StaffForm(NeedsRole, UserChangeForm):
    def clean(self) -> dict[str, Any]:
        cleaned: dict[str, Any] = super().clean()
        stays = all(cleaned.get(flag) for flag in OWNER_FLAGS)
        if not stays and (objection := object_to_losing([self.instance])):
            raise forms.ValidationError(objection)
        return cleaned


class PasswordForm(AdminPasswordChangeForm):
    def clean(self) -> dict[str, Any]:
        cleaned: dict[str, Any] = super().clean()
        if not cleaned["set_usable_password"] and (objection := object_to_losing([self.user])):
            self.add_error("password1", objection)  # the page shows only its fields' errors
        return cleaned


@contextmanager
def one_at_a_time(request: HttpRequest) -> Iterator[None]:
    """Make account changes take turns, or two owners could each count on the other to stay."""
    if request.method != "POST":
        yield
        return
    with transaction.atomic():
        Policy.lock()
        yield


@admin.register(User)
class StaffAdmin(WordSearch, Audited, MergesEdits, UserAdmin[User], ModelAdmin):
    form = StaffForm
    add_form = NewStaffForm
    change_password_form = PasswordForm
    list_display = ["username", "first_name", "email", "role", "is_active", "two_step"]
    actions = ["unlock", "turn_off_two_step"]
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        (_("Role"), {"fields": [*ROLE_FIELDS]}),
    ]
    add_fieldsets = [
        (None, {"fields": ["username", "first_name", "email", "password1", "password2"]}),
        (_("Role"), {"fields": ["groups", "is_superuser"]}),
    ]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with one_at_a_time(request):
            return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with one_at_a_time(request):
            return super().changelist_view(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with one_at_a_time(request):
            return super().delete_view(request, *args, **kwargs)

    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with one_at_a_time(request):
            return super().user_change_password(request, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Deleting one account and deleting several both stop at what this calls protected."""
        shown, counts, needed, protected = super().get_deleted_objects(objs, request)
        objection = object_to_losing(objs)
        return shown, counts, needed, [objection] if objection else protected

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        kwargs["labels"] = {"is_superuser": _("Owner")}
        kwargs["help_texts"] = {
            "is_superuser": _("May do everything, and manages staff. Needs no role.")
        }
        return super().get_form(request, *args, **kwargs)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return RoleField(
            Group.objects.order_by("pk"),
            label=_("Role"),
            required=False,  # an owner needs none
            widget=UnfoldAdminCheckboxSelectMultipleWidget,
        )

    @admin.display(description=_("role"))
    def role(self, user: User) -> str:
        return "owner" if user.is_superuser else ", ".join(g.name for g in user.groups.all())

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff |= not change
        if change and "username" in form.changed_data:
            summary = f"{form.initial['username']} → {obj.username}"
            actor = Actor.staff(request.user)
            record("account.renamed", actor=actor, summary=summary, account=obj.pk)
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change or set(form.changed_data) & set(ROLE_FIELDS):
            user = form.instance
            role = self.role(user) if user.is_active else "inactive"
            summary = f"{user.username} ({role or 'no role'})"
            name = "account.role_changed" if change else "account.created"
            record(name, actor=Actor.staff(request.user), summary=summary, signs_in=user.is_staff)

    def log_change(self, request: HttpRequest, obj: User, message: Any) -> Any:
        if request.path.endswith("/password/"):
            record("account.password_set", actor=Actor.staff(request.user), summary=obj.username)
        return super().log_change(request, obj, message)

    @admin.display(description=_("two-step sign-in"), boolean=True)
    def two_step(self, user: User) -> bool:
        return devices.device_of(user) is not None

    @admin.action(description=_("End the lockout"), permissions=["change"])
    def unlock(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for_each(request, users, devices.unlock, "user")

    @admin.action(description=_("Turn off two-step sign-in"), permissions=["change"])
    def turn_off_two_step(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for_each(request, users, devices.turn_off, "user")


@admin.register(Token)
class TokenAdmin(Audited, ModelAdmin):
    list_before_template = "admin/tokens.html"
    list_display = readonly_fields = ["user", "created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
