"""Logs erasures and their cancellations, so that a restore repeats them."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models.functions import Coalesce
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from audit.backups.removals import Removal, register
from audit.privacy.models import Erasure
from audit.privacy.registry import holders
from audit.trail.events import SYSTEM

WHOM = {"visits", "visitor", "conversation"}


@register("erasure")
class Ordered(Removal):
    """An erasure was ordered. Its key is the customer's id, if there is one."""

    visits: list[str] = []
    visitor: str = ""
    conversation: UUID | None = None

    def repeat(self) -> None:
        """Order it again. The worker carries it out, as soon as nothing is unsettled."""
        if self.key:
            for holder in holders():
                holder.remember(self.key)
        erasure, new = Erasure.objects.get_or_create(**self.waiting, defaults={"repeats": self.at})
        if new:
            erasure.note("erasure.ordered", SYSTEM)

    @property
    def waiting(self) -> dict[str, Any]:
        """The columns of its row, while that waits."""
        return self.model_dump(include=WHOM) | {"customer": self.key, "done_at": None}


@register("cancellation")
class Cancelled(Ordered):
    ordered_at: datetime

    def repeat(self) -> None:
        # An earlier erasure of the same person was carried out, and is still to be repeated.
        erasures = Erasure.objects.alias(ordered=Coalesce("repeats", "ordered_at"))
        since = self.ordered_at - timedelta(milliseconds=1)  # a backup may round it
        for erasure in erasures.filter(**self.waiting, ordered__gte=since):
            erasure.note("erasure.cancelled", SYSTEM)
            erasure.delete()


@receiver(post_save, sender=Erasure)
def _log_order(instance: Erasure, created: bool, **_: Any) -> None:
    if created and not instance.repeats:
        Ordered(kind="erasure", **_whom(instance)).log()


@receiver(post_delete, sender=Erasure)
def _log_cancellation(instance: Erasure, **_: Any) -> None:
    ordered_at = instance.repeats or instance.ordered_at
    Cancelled(kind="cancellation", ordered_at=ordered_at, **_whom(instance)).log()


def _whom(erasure: Erasure) -> dict[str, Any]:
    return {"key": erasure.customer} | {name: getattr(erasure, name) for name in WHOM}
