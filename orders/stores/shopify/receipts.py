"""Finds a write's receipt by the key that it left on the order. A receipt has no other source."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from django.utils import timezone
from pydantic import AwareDatetime

from orders.errors import Refusal
from orders.faults import anomaly, false_empty
from orders.money import ZERO
from orders.stores.shopify.api import ask, refusal_for
from orders.stores.shopify.models import ShopifyWrite
from orders.stores.shopify.shapes import Node, OfOrder, Page, Problem, Shape, Transaction
from orders.writes import Receipt

S = TypeVar("S", bound=Shape)

FRESH = timedelta(minutes=10)  # by then a job has ended, even one that we never heard of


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


def trace(row: ShopifyWrite) -> Receipt | None:
    """Raises a refusal that is no fault if Shopify says that the write came to nothing."""
    finders = {
        "Cancel": _find_cancel,
        "Redirect": _find_redirect,
        "Refund": _find_refund,
        "OpenReturn": _find_return,
    }
    return finders[row.mutation](row)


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


def _sum(transactions: Sequence[Transaction]) -> Decimal:
    return sum((each.amount_set.amount for each in transactions if each.is_refund), ZERO)


def _paid(row: ShopifyWrite, refunded: Decimal, transactions: Sequence[Transaction]) -> Receipt:
    """What the gateway turned down is left to staff."""
    pending = any(each.is_refund and each.status != "SUCCESS" for each in transactions)
    short = refunded < row.amount
    return Receipt(order=row.number, by_staff=short, pending=pending and not short)
