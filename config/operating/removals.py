"""What a restore must not undo: erasures, revoked tokens and closed accounts.

They are logged outside the database, by id only, in the folder that every process shares.
"""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone
from pydantic import BaseModel, Field

from audit.commits import after_commit
from audit.trail import SYSTEM, record
from config.compliance.models import Erasure
from config.models import Token
from orders.models import Customer


class Removal(BaseModel):
    kind: Literal["erasure", "token", "account", "reopening"]
    key: str  # the customer's id, the token's hash or the account's name
    visits: list[str] = []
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
                customer=removal.key,
                visits=removal.visits,
                done_at=None,
                defaults={"repeats": removal.at},
            )
            if new:
                record("erasure.ordered", actor=SYSTEM, customer=removal.key, erasure=erasure.pk)


def _log_on_commit(**fields: Any) -> None:
    after_commit(lambda: append_to_log(Removal(**fields)))


@receiver(post_save, sender=Erasure)
def _erasure_ordered(instance: Erasure, created: bool, **_: Any) -> None:
    if created and not instance.repeats:
        _log_on_commit(kind="erasure", key=instance.customer, visits=instance.visits)


@receiver(post_delete, sender=Token)
def _token_revoked(instance: Token, **_: Any) -> None:
    _log_on_commit(kind="token", key=instance.digest)


@receiver([post_save, post_delete], sender=User)
def _account_changed(instance: User, signal: Any, **how: Any) -> None:
    if signal is post_delete or not instance.is_active:
        _log_on_commit(kind="account", key=instance.username)
    elif not how["created"] and "is_active" in (how["update_fields"] or ["is_active"]):
        _log_on_commit(kind="reopening", key=instance.username)
