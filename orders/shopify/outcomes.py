"""Finds out from the order itself what became of a write. A receipt has no other source."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AwareDatetime, ValidationError

from orders.errors import Category, Refusal
from orders.faults import anomaly, capped, false_empty
from orders.money import BOUNCES_WITHIN, ZERO
from orders.shopify.api import ask
from orders.shopify.connection import failure
from orders.shopify.models import ShopifyWrite
from orders.shopify.shapes import Node, OfOrder, Page, Problem, Shape, Transaction
from orders.writes import Receipt

S = TypeVar("S", bound=Shape)

log = logging.getLogger(__name__)

# Sent inside the transaction, with the write's `key` and its `order`.
refund_bounced = Signal()

FRESH = timedelta(minutes=10)  # by then a job has ended, even one that we never heard of
LONGEST_PAUSE = timedelta(hours=1)
RECHECK, BATCH = timedelta(days=1), 5


class Job(Shape):
    status: str
    problems: list[Problem]


class OfJob(Shape):
    job: Job | None


class Cancellation(Shape):
    staff_note: str | None


class Cancelled(Shape):
    cancelled_at: AwareDatetime | None
    cancellation: Cancellation | None
    transactions: list[Transaction]


class Redirected(Shape):
    metafield: Node | None


class NotedRefund(Shape):
    note: str | None
    transactions: Page[Transaction]


class Refunded(Shape):
    refunds: list[NotedRefund]


class NotedLine(Shape):
    return_reason_note: str


class NotedReturn(Shape):
    name: str
    return_line_items: Page[NotedLine]


class Returned(Shape):
    returns: Page[NotedReturn]


def mark_for(key: str) -> str:
    return f"[Counterhand {key}]"


def metafield_for(key: str) -> str:
    return f"address-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def find_receipt(key: str) -> Receipt | None:
    row = ShopifyWrite.objects.filter(key=key).first()
    if row is None:
        return None
    known, now = Receipt(**row.receipt) if row.receipt else None, timezone.now()
    age = now - row.sent_at
    # A refund can be pending for days, and asking about it must not use up the rate limit.
    resting = age > FRESH and now - row.checked_at < min(age / 10, LONGEST_PAUSE)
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
    due = paid.filter(checked_at__lt=now - RECHECK)
    for row in due.order_by("checked_at")[:BATCH]:
        if not due.filter(key=row.key).update(checked_at=now):
            continue  # another worker has it
        try:
            receipt = FINDERS[row.mutation](row)
        except (Refusal, ValidationError) as error:
            log.warning("Shopify gave no answer about %s: %s", row.key, type(error).__name__)
            continue
        if receipt and receipt.by_staff:
            with transaction.atomic():
                paid.filter(key=row.key).update(receipt=receipt.model_dump(mode="json"))
                refund_bounced.send(ShopifyWrite, key=row.key, order=row.number)


def observe(row: ShopifyWrite) -> Receipt | None:
    """Raises a refusal that is no fault if Shopify says that the write came to nothing."""
    receipt = FINDERS[row.mutation](row)
    if receipt:
        ShopifyWrite.objects.filter(key=row.key).update(receipt=receipt.model_dump(mode="json"))
    return receipt


def refusal_for(mutation: str, problems: Sequence[Problem]) -> Refusal:
    """Shopify's own words are kept for staff, and never shown to a customer."""
    said = capped("; ".join(problem.message for problem in problems))
    codes = {problem.code or "" for problem in problems}
    if "INTERNAL_ERROR" in codes:
        return failure("STORE_UNAVAILABLE", f"Shopify failed: {said}", changed_nothing=False)
    if any("PERMISSION" in code for code in codes):
        return failure("SHOPIFY_ACCESS_DENIED", f"Shopify denied the app access: {said}")
    if mutation == "Redirect":
        message = _("The shop's system didn't accept that address. Please check it.")
        return Refusal("ADDRESS_REFUSED", message, Category.VALIDATION, remote=said)
    return Refusal("SHOPIFY_REFUSED", _("The shop's system didn't allow that."), remote=said)


def _read(row: ShopifyWrite, shape: type[OfOrder[S]], **variables: str) -> S:
    order = ask(f"Find{row.mutation}", shape, order=row.order_id, **variables).order
    if order is None:
        raise false_empty(f"Find{row.mutation}")
    return order


def _find_cancel(row: ShopifyWrite) -> Receipt | None:
    job = None
    with suppress(Refusal):  # Shopify forgets jobs, and then the order has to tell
        job = ask("CancelJob", OfJob, job=row.job).job if row.job else None
    if job and job.status == "STARTED":
        return None
    order = _read(row, OfOrder[Cancelled])
    refunded = _sum(order.transactions) - row.refunded_before
    if not order.cancelled_at:
        if job and job.status == "FAILED" and refunded <= 0:
            raise refusal_for(row.mutation, job.problems)
        return None
    note = order.cancellation.staff_note if order.cancellation else None
    if mark_for(row.key) not in (note or "") and not (job and job.status == "SUCCEEDED"):
        return None  # someone else cancelled it, perhaps without a refund
    if refunded < row.amount and not job and timezone.now() - row.sent_at < FRESH:
        return None
    return _paid(row, refunded, order.transactions)


def _find_redirect(row: ShopifyWrite) -> Receipt | None:
    order = _read(row, OfOrder[Redirected], key=metafield_for(row.key))
    return Receipt(order=row.number) if order.metafield else None


def _find_refund(row: ShopifyWrite) -> Receipt | None:
    for refund in _read(row, OfOrder[Refunded]).refunds:
        if mark_for(row.key) in (refund.note or ""):
            moved = refund.transactions.nodes
            if _sum(moved) > row.amount:
                raise anomaly("refunded_more_than_asked", "Shopify refunded more than was asked.")
            return _paid(row, _sum(moved), moved)
    return None


def _find_return(row: ShopifyWrite) -> Receipt | None:
    for goods in _read(row, OfOrder[Returned]).returns.nodes:
        if any(mark_for(row.key) in n.return_reason_note for n in goods.return_line_items.nodes):
            # It becomes a barcode, and a shop's order prefix can be anything.
            code = goods.name.lstrip("#").encode("ascii", "ignore").decode()[-40:]
            return Receipt(order=row.number, return_code=code)
    return None


FINDERS: dict[str, Callable[[ShopifyWrite], Receipt | None]] = {
    "Cancel": _find_cancel,
    "Redirect": _find_redirect,
    "Refund": _find_refund,
    "OpenReturn": _find_return,
}


def _sum(transactions: Sequence[Transaction]) -> Decimal:
    return sum((each.amount_set.amount for each in transactions if each.is_refund), ZERO)


def _paid(row: ShopifyWrite, refunded: Decimal, transactions: Sequence[Transaction]) -> Receipt:
    """What the gateway turned down is left to staff."""
    pending = any(each.is_refund and each.status != "SUCCESS" for each in transactions)
    short = refunded < row.amount
    return Receipt(order=row.number, by_staff=short, pending=pending and not short)
