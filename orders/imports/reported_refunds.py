"""Books the refunds that a shop says it has made, beside those that were made here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from uuid import uuid4

from django.utils import timezone

from orders.conflicts.models import Conflict
from orders.conflicts.reports import raise_conflict
from orders.imports.store_file import OrderEntry
from orders.imports.upserts import upsert
from orders.models import Order, Payment, Refund
from orders.money import ZERO
from orders.records import OrderStatus, Provider, RefundKind


def merge_refunded(entries: Sequence[OrderEntry], orders: Mapping[str, Order]) -> None:
    """Book what the entries say was refunded beyond what is known. The orders are locked."""
    known = defaultdict[str, list[Refund]](list)
    for refund in Refund.objects.filter(order__in=[entry.number for entry in entries]):
        known[refund.order_id].append(refund)
    missing = {}
    for entry in entries:
        order, refunds = orders[entry.number], known[entry.number]
        unexplained = entry.refunded - sum(each.amount for each in refunds if each.at is None)
        ours = _counted_ours(entry, order, [each for each in refunds if each.at])
        missing[order] = unexplained - ours
        if not entry.as_of and (matched := min(unexplained, ours)) > order.refunds_matched:
            _match(entry, order, matched, refunds)
    book_reported_refunds(missing)


def book_reported_refunds(amounts: Mapping[Order, Decimal]) -> None:
    """Book each amount on its order's payments, as far as they go."""
    orders = {order.number: order for order, amount in amounts.items() if amount > 0}
    left = {number: amounts[order] for number, order in orders.items()}
    refunds = []
    for payment in Payment.objects.filter(order__in=orders):
        order = orders[payment.order_id]
        if (part := min(left[order.number], payment.amount - payment.refunded)) > 0:
            left[order.number] -= part
            payment.refunded += part
            cancelled = order.status == OrderStatus.CANCELLED
            refund = Refund(
                order=order,
                payment=payment,
                amount=part,
                kind=RefundKind.CANCELLATION if cancelled else RefundKind.COMPENSATION,
                for_no_item=True,
                pending=False,
                at=None,
                reported_at=timezone.now(),
                key=f"import:{uuid4()}",
            )
            refunds.append(refund)
    upsert(Payment, [refund.payment for refund in refunds], ["refunded"])
    Refund.objects.bulk_create(refunds)
    for number, excess in left.items():
        # What is left of an export's total is covered by a reservation, until staff end it.
        if excess > 0 and not orders[number].as_of:
            raise_conflict(Conflict.Kind.REFUNDED_TOO_MUCH, orders[number], excess, amount=excess)


def _counted_ours(entry: OrderEntry, order: Order, ours: Sequence[Refund]) -> Decimal:
    """How much of the entry's figure is, or may be, refunds that were made here."""
    if entry.refunded_here is not None:
        # After a restore, some that were made here are no longer known.
        return min(entry.refunded_here, sum((each.amount for each in ours), ZERO))
    # An export cannot know of one that was promised after it was made.
    seen = (each for each in ours if not (entry.as_of and each.at and each.at > entry.as_of))
    return sum((each.amount for each in seen), ZERO) - _moved_unseen(entry, order, ours)


def _moved_unseen(entry: OrderEntry, order: Order, ours: Sequence[Refund]) -> Decimal:
    """A payment that was moved here is a refund and a charge. The entry may know of neither."""
    if not (moved := sum(each.amount for each in ours if each.kind == RefundKind.ADJUSTMENT)):
        return ZERO
    paid = sum(payment.amount for payment in order.payments.all())
    return max(ZERO, Decimal(min(moved, paid - sum(each.amount for each in entry.payments))))


def _match(entry: OrderEntry, order: Order, matched: Decimal, refunds: Sequence[Refund]) -> None:
    """Take that much of the entry's figure for ours, and ask staff unless the shop is plain."""
    doubt, order.refunds_matched = matched - order.refunds_matched, matched
    order.save(update_fields=["refunds_matched"])
    # A card provider pays a cancelled order back only once, so there both mean the same refund.
    cancelled = entry.status == order.status == OrderStatus.CANCELLED
    paid_once = cancelled and all(_paid_by_a_provider(each) for each in refunds if each.at)
    if entry.refunded_here is None and not paid_once:
        fact = f"{entry.refunded}/{matched}"
        raise_conflict(
            Conflict.Kind.SECOND_REFUND, order, fact, reported=entry.refunded, amount=doubt
        )


def _paid_by_a_provider(refund: Refund) -> bool:
    provider = (refund.method or refund.payment).provider
    return provider in (Provider.STRIPE, Provider.TEST) and not refund.pending
