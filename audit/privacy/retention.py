"""Empties what is older than the policy's retention period."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from audit.privacy.erasure import empty_conversation
from audit.privacy.registry import directory, holders
from audit.trail.events import SYSTEM

BATCH = 500


def apply_retention() -> None:
    days = directory().retention_days()
    if days is None:
        return
    cutoff = timezone.now() - timedelta(days=days)
    settled = old = directory().closed_before(cutoff)
    for holder in holders():
        settled = holder.settled(settled)
    for pk in list(settled.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            # The customer may have reopened it since the list was made.
            if old.select_for_update(no_key=True).filter(pk=pk).first():
                empty_conversation(pk, SYSTEM, "retention")
    for holder in holders():
        holder.expire(cutoff)
