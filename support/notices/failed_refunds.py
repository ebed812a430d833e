"""Notices a refund that fails after the store has called it paid, by asking the store again."""

import logging

from django.utils import timezone

from orders.errors import Refusal
from orders.money import BOUNCES_WITHIN
from orders.port import get_store
from orders.writes import Receipt
from support.conversations.changes import changing
from support.models import Action, Status
from support.notices.updates import tell_of_failed_refund

log = logging.getLogger(__name__)


def recheck_refunds() -> None:
    """Each has its own hour of the day, so nothing needs to remember when it was last looked at."""
    now = timezone.now()
    done = Action.objects.filter(status=Status.DONE, started_at__gt=now - BOUNCES_WITHIN)
    ids = done.filter(amount__gt=0).values_list("id", flat=True)
    for action in done.filter(pk__in=[id for id in ids if id.int % 24 == now.hour]):
        if not _is_believed_paid(action):
            continue
        try:
            receipt = get_store().find_receipt(str(action.id))
        except Refusal as refusal:
            log.warning("The store gave no answer about %s: %s", action.id, refusal.code)
            continue
        if receipt and receipt.by_staff:
            with changing(action.conversation_id) as conversation:
                action.refresh_from_db()
                if _is_believed_paid(action):
                    tell_of_failed_refund(conversation, action)


def _is_believed_paid(action: Action) -> bool:
    quote, receipt = action.quoted, Receipt(**action.receipt or {})
    return bool(quote.refunds) and quote.when == "now" and not receipt.by_staff
