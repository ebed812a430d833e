"""What a restore must not undo: erasures, revoked tokens, changes to accounts, and order numbers.

They are logged outside the database, by id only, in the folder that every process shares.
"""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver
from django.utils import timezone
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice
from pydantic import BaseModel, Field

from audit.database.commits import after_commit
from audit.privacy.models import Erasure
from audit.trail.events import SYSTEM
from config.models import Token
from orders.models import Customer, Shop


class Removal(BaseModel):
    kind: Literal[
        "erasure",
        "cancellation",
        "token",
        "account",
        "reopening",
        "role",
        "password",
        "app",
        "codes",
        "order",
    ]
    key: str  # the customer's id, the token's hash, the account's name or the count of orders
    visits: list[str] = []
    visitor: str = ""
    conversation: UUID | None = None
    ordered_at: datetime | None = None  # of the erasure that was cancelled
    # An account's id and creation time. Names change, and a restore gives ids out again.
    account: tuple[int, datetime] | None = None
    roles: list[str] = []
    flags: dict[Literal["is_staff", "is_superuser"], bool] = {}
    at: datetime = Field(default_factory=timezone.now)


def log_path() -> Path:
    return Path(settings.MEDIA_ROOT, "removals.jsonl")


def append_to_log(*removals: Removal) -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with log_path().open("a") as log:
        log.writelines(f"{removal.model_dump_json()}\n" for removal in removals)


def read_log(path: Path) -> list[Removal]:
    return [Removal.model_validate_json(line) for line in path.read_bytes().splitlines()]


def account_of(removal: Removal) -> QuerySet[User]:
    if removal.account:
        return User.objects.filter(pk=removal.account[0], date_joined=removal.account[1])
    return User.objects.filter(username=removal.key)


def repeat_removal(removal: Removal) -> None:
    """An erasure is only ordered here. The worker carries it out, as soon as nothing is unsettled."""
    match removal.kind:
        case "token":
            Token.objects.filter(digest=removal.key).delete()
        case "account" | "reopening":
            account_of(removal).update(is_active=removal.kind == "reopening")
        case "role":
            account_of(removal).update(**{str(flag): on for flag, on in removal.flags.items()})
            for user in account_of(removal):
                user.groups.set(Group.objects.filter(name__in=removal.roles))
        case "password":  # the log holds no new one, and the old one may be known to others
            account_of(removal).update(password=make_password(None))
        case "app":
            TOTPDevice.objects.filter(user__in=account_of(removal)).delete()
        case "codes":
            StaticDevice.objects.filter(user__in=account_of(removal)).delete()
        case "order":  # or a second customer would get a number that the shop's systems know
            behind = Shop.objects.filter(pk=Shop.load().pk, last_order__lt=int(removal.key))
            behind.update(last_order=int(removal.key))
        case "erasure":
            if removal.key:  # one who came after the backup must not return with the next import
                Customer.objects.get_or_create(pk=removal.key, defaults={"guest": True})
            erasure, new = Erasure.objects.get_or_create(
                **_waiting_erasure(removal), defaults={"repeats": removal.at}
            )
            if new:
                erasure.note("erasure.ordered", SYSTEM)
        case "cancellation":
            assert removal.ordered_at is not None
            # An earlier erasure of the same person was carried out, and is still to be repeated.
            waiting = Erasure.objects.alias(ordered=Coalesce("repeats", "ordered_at"))
            since = removal.ordered_at - timedelta(milliseconds=1)  # a backup may round it
            for erasure in waiting.filter(**_waiting_erasure(removal), ordered__gte=since):
                erasure.note("erasure.cancelled", SYSTEM)
                erasure.delete()


def _waiting_erasure(removal: Removal) -> dict[str, Any]:
    whom = removal.model_dump(include={"visits", "visitor", "conversation"})
    return whom | {"customer": removal.key, "done_at": None}


def _whom(erasure: Erasure) -> dict[str, Any]:
    names = ("visits", "visitor", "conversation")
    return {"key": erasure.customer} | {name: getattr(erasure, name) for name in names}


def _log_on_commit(**fields: Any) -> None:
    after_commit(lambda: append_to_log(Removal(**fields)))


def _log_for(user: User, kind: str, **more: Any) -> None:
    _log_on_commit(kind=kind, key=user.username, account=(user.pk, user.date_joined), **more)


def _log_role(user: User) -> None:
    roles = list(user.groups.values_list("name", flat=True))
    flags = {"is_staff": user.is_staff, "is_superuser": user.is_superuser}
    _log_for(user, "role", roles=roles, flags=flags)


@receiver(post_save, sender=Erasure)
def _erasure_ordered(instance: Erasure, created: bool, **_: Any) -> None:
    if created and not instance.repeats:
        _log_on_commit(kind="erasure", **_whom(instance))


@receiver(post_delete, sender=Erasure)
def _erasure_cancelled(instance: Erasure, **_: Any) -> None:
    ordered_at = instance.repeats or instance.ordered_at
    _log_on_commit(kind="cancellation", ordered_at=ordered_at, **_whom(instance))


@receiver(post_save, sender=Shop)
def _order_numbered(instance: Shop, update_fields: Any, **_: Any) -> None:
    if "last_order" in (update_fields or ()):
        _log_on_commit(kind="order", key=str(instance.last_order))


@receiver(post_delete, sender=Token)
def _token_revoked(instance: Token, **_: Any) -> None:
    _log_on_commit(kind="token", key=instance.digest)


@receiver([post_save, post_delete], sender=User)
def _account_changed(instance: User, signal: Any, **how: Any) -> None:
    if signal is post_delete or not instance.is_active:
        _log_for(instance, "account")
    elif not how["created"] and "is_active" in (how["update_fields"] or ["is_active"]):
        _log_for(instance, "reopening")


@receiver(pre_save, sender=User)
def _access_changed(instance: Any, update_fields: Any, **_: Any) -> None:
    # A sign-in saves its time, and may hash the same password anew.
    stored = (
        None if update_fields == {"last_login"} else User.objects.filter(pk=instance.pk).first()
    )
    if stored is None:
        return
    if (stored.is_staff, stored.is_superuser) != (instance.is_staff, instance.is_superuser):
        _log_role(instance)
    dropped = stored.has_usable_password() and not instance.has_usable_password()
    if instance._password is not None or dropped:
        _log_for(instance, "password")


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
