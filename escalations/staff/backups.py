"""Keeps staff secrets out of a plain backup, and has a restore repeat changes to accounts."""

from datetime import datetime
from typing import Any, Literal

from axes.models import AccessAttempt
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.backups.registry import Report, Secret, after_restore, register_secret
from audit.backups.removals import Removal, register
from escalations.staff.passwords import password_changed

register_secret(
    Secret([TOTPDevice, StaticDevice, StaticToken], "two-step seeds and recovery codes")
)
# The form of a sign-in that failed.
register_secret(Secret([AccessAttempt], columns=["get_data", "post_data"]))


@register("account", "reopening", "role", "password", "app", "codes")
class AccountChanged(Removal):
    """Its key is the account's name."""

    # The account's id and creation time. Names change, and a restore gives ids out again.
    account: tuple[int, datetime] | None = None
    roles: list[str] = []
    flags: dict[Literal["is_staff", "is_superuser"], bool] = {}

    def users(self) -> QuerySet[User]:
        if self.account:
            return User.objects.filter(pk=self.account[0], date_joined=self.account[1])
        return User.objects.filter(username=self.key)

    def repeat(self) -> None:
        users = self.users()
        match self.kind:
            case "account" | "reopening":
                users.update(is_active=self.kind == "reopening")
            case "role":
                users.update(**{str(flag): on for flag, on in self.flags.items()})
                for user in users.all():
                    user.groups.set(Group.objects.filter(name__in=self.roles))
            case "password":  # the log holds no new one, and the old one may be known to others
                users.update(password=make_password(None))
            case "app":
                TOTPDevice.objects.filter(user__in=users).delete()
            case "codes":
                StaticDevice.objects.filter(user__in=users).delete()

    @property
    def is_counted(self) -> bool:
        return self.kind not in ("reopening", "role")


@after_restore
def name_those_without_a_password(report: Report) -> None:
    changes = [each for each in report.removals if isinstance(each, AccountChanged)]
    names = {user.username for each in changes if each.kind == "password" for user in each.users()}
    if names:
        report.notes.append(
            "The old password no longer works for those who have changed it since: "
            f"{', '.join(sorted(names))}. "
            "Run `counterhand changepassword NAME`, or have an owner set one under Staff."
        )


def accounts_with_two_step() -> list[str]:
    accounts = User.objects.filter(totpdevice__confirmed=True)
    return sorted(accounts.values_list("username", flat=True))


def _log_for(user: User, kind: str, **more: Any) -> None:
    AccountChanged(kind=kind, key=user.username, account=(user.pk, user.date_joined), **more).log()


def _log_role(user: User) -> None:
    roles = list(user.groups.values_list("name", flat=True))
    flags = {"is_staff": user.is_staff, "is_superuser": user.is_superuser}
    _log_for(user, "role", roles=roles, flags=flags)


@receiver([post_save, post_delete], sender=User)
def _account_changed(instance: User, signal: Any, **how: Any) -> None:
    if signal is post_delete or not instance.is_active:
        _log_for(instance, "account")
    elif not how["created"] and "is_active" in (how["update_fields"] or ["is_active"]):
        _log_for(instance, "reopening")


@receiver(pre_save, sender=User)
def _flags_changed(instance: User, update_fields: Any, **_: Any) -> None:
    if update_fields == {"last_login"}:  # every sign-in saves that
        return
    stored = User.objects.filter(pk=instance.pk)
    if stored.exclude(is_staff=instance.is_staff, is_superuser=instance.is_superuser).exists():
        _log_role(instance)


@receiver(password_changed)
def _password_changed(user: User, **_: Any) -> None:
    _log_for(user, "password")


@receiver(m2m_changed, sender=User.groups.through)
def _groups_changed(instance: Any, action: str, reverse: bool, pk_set: Any, **_: Any) -> None:
    if action.startswith("post_"):
        for user in User.objects.filter(pk__in=pk_set or []) if reverse else [instance]:
            _log_role(user)


@receiver(pre_delete, sender=TOTPDevice)
def _app_dropped(instance: TOTPDevice, **_: Any) -> None:
    if instance.confirmed:
        _log_for(instance.user, "app")


@receiver(pre_delete, sender=StaticDevice)
def _codes_dropped(instance: StaticDevice, **_: Any) -> None:
    _log_for(instance.user, "codes")


@receiver(pre_delete, sender=StaticToken)
def _code_spent(instance: StaticToken, origin: Any, **_: Any) -> None:
    if origin is instance:
        _log_for(instance.device.user, "codes")
