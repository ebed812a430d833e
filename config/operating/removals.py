"""What a restore must not undo: erasures, revoked tokens and closed accounts.

They are logged outside the database, by id only, in the folder that every process shares.
"""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models.functions import Coalesce
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone
from pydantic import BaseModel, Field

from audit.commits import after_commit
from audit.trail import SYSTEM
from config.compliance.models import Erasure
from config.models import Token
from orders.models import Customer


class Removal(BaseModel):
    kind: Literal["erasure", "cancellation", "token", "account", "reopening"]
    key: str  # the customer's id, the token's hash or the account's name
    visits: list[str] = []
    visitor: str = ""
    conversation: UUID | None = None
    ordered_at: datetime | None = None  # of the erasure that was cancelled
    at: datetime = Field(default_factory=timezone.now)


def log_path() -> Path:
    return Path(settings.MEDIA_ROOT, "removals.jsonl")


def append_to_log(*removals: Removal) -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with log_path().open("a") as log:
        log.writelines(f"{removal.model_dump_json()}\n" for removal in removals)


def read_log(path: Path) -> list[Removal]:
    return [Removal.model_validate_json(line) for line in path.read_bytes().splitlines()]


def repeat_removal(removal: Removal) -> None:
    """An erasure is only ordered here. The worker carries it out, as soon as nothing is unsettled."""
    match removal.kind:
        case "token":
            Token.objects.filter(digest=removal.key).delete()
        case "account" | "reopening":
            User.objects.filter(username=removal.key).update(is_active=removal.kind == "reopening")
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


@receiver(post_save, sender=Erasure)
def _erasure_ordered(instance: Erasure, created: bool, **_: Any) -> None:
    if created and not instance.repeats:
        _log_on_commit(kind="erasure", **_whom(instance))


@receiver(post_delete, sender=Erasure)
def _erasure_cancelled(instance: Erasure, **_: Any) -> None:
    ordered_at = instance.repeats or instance.ordered_at
    _log_on_commit(kind="cancellation", ordered_at=ordered_at, **_whom(instance))


@receiver(post_delete, sender=Token)
def _token_revoked(instance: Token, **_: Any) -> None:
    _log_on_commit(kind="token", key=instance.digest)


@receiver([post_save, post_delete], sender=User)
def _account_changed(instance: User, signal: Any, **how: Any) -> None:
    if signal is post_delete or not instance.is_active:
        _log_on_commit(kind="account", key=instance.username)
    elif not how["created"] and "is_active" in (how["update_fields"] or ["is_active"]):
        _log_on_commit(kind="reopening", key=instance.username)
