"""Asks Shopify what became of a write when that is due, and remembers the answer."""

import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from audit.database.clock import pull_back
from orders.errors import Refusal
from orders.faults import anomaly
from orders.money import BOUNCES_WITHIN
from orders.port import refund_bounced
from orders.stores.shopify.models import ShopifyWrite
from orders.stores.shopify.receipts import FRESH, trace
from orders.writes import Receipt

log = logging.getLogger(__name__)

LONGEST_PAUSE = timedelta(hours=1)
RECHECK, BATCH = timedelta(days=1), 5


def find_receipt(key: str) -> Receipt | None:
    row = ShopifyWrite.objects.filter(key=key).first()
    if row is None:
        return None
    known, now = Receipt(**row.receipt) if row.receipt else None, timezone.now()
    age = now - row.sent_at
    # A refund can be pending for days, and asking about it must not use up the rate limit.
    resting = age > FRESH and abs(now - row.checked_at) < min(age / 10, LONGEST_PAUSE)
    if resting or (known and not known.pending):
        return known
    ShopifyWrite.objects.filter(key=key).update(checked_at=now)
    try:
        return observe(row) or known
    except ValidationError as error:  # no gate stands between this call and its callers
        raise anomaly("schema", "Shopify's record of the write is malformed.") from error


def recheck_refunds() -> None:
    """A transaction can still fail after Shopify has called it a success."""
    now = timezone.now()
    paid = ShopifyWrite.objects.filter(
        mutation__in=["Cancel", "Refund"],
        amount__gt=0,
        receipt__pending=False,
        receipt__by_staff=False,
        sent_at__gt=now - BOUNCES_WITHIN,
    )
    pull_back(paid, "checked_at")
    due = paid.filter(checked_at__lt=now - RECHECK)
    for row in due.order_by("checked_at")[:BATCH]:
        if not due.filter(key=row.key).update(checked_at=now):
            continue  # another worker has it
        try:
            receipt = trace(row)
        except (Refusal, ValidationError) as error:
            log.warning("Shopify gave no answer about %s: %s", row.key, type(error).__name__)
            continue
        if receipt and receipt.by_staff:
            with transaction.atomic():
                paid.filter(key=row.key).update(receipt=receipt.model_dump(mode="json"))
                refund_bounced.send(ShopifyWrite, key=row.key, order=row.number)


def observe(row: ShopifyWrite) -> Receipt | None:
    receipt = trace(row)
    if receipt:
        ShopifyWrite.objects.filter(key=row.key).update(receipt=receipt.model_dump(mode="json"))
    return receipt
