"""Empties what is older than the policy's retention period."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from audit.models import Content
from audit.trail.events import EXPIRED, SYSTEM, record
from config.compliance.erasure import empty_conversation
from config.compliance.unsettled import settled
from support.models import Control, Conversation, Policy

BATCH = 500


def apply_retention() -> None:
    days = Policy.current().retention_days
    if days is None:
        return
    cutoff = timezone.now() - timedelta(days=days)
    old = Conversation.objects.filter(control=Control.CLOSED, active_at__lt=cutoff, erased_at=None)
    for pk in list(settled(old).values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            # The customer may have reopened it since the list was made.
            if old.select_for_update(no_key=True).filter(pk=pk).first():
                empty_conversation(pk, SYSTEM, "retention")
    _expire_the_rest(cutoff)


@transaction.atomic
def _expire_the_rest(cutoff: datetime) -> None:
    """Content outside conversations, such as the addresses that staff signed in from."""
    loose = Content.objects.filter(event__conversation=None)
    if through := loose.filter(event__at__lt=cutoff).aggregate(last=Max("pk"))["last"]:
        loose.filter(pk__lte=through).delete()
        record(EXPIRED, actor=SYSTEM, rule="retention", through=through)
