"""Finds what is new in a shop's word on an order, and could not be taken.

A shop that only repeats itself has not heard of a change here yet, which is no conflict.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from orders import models, records
from orders.conflicts.models import Conflict
from orders.conflicts.raising import raise_conflict
from orders.money import ZERO
from orders.records import OrderStatus, RefundKind
from orders.storefile import LineEntry, OrderEntry

Kind = Conflict.Kind
STEPS = [OrderStatus.PAID, OrderStatus.SHIPPED, OrderStatus.DELIVERED, OrderStatus.CANCELLED]
SENT = (OrderStatus.SHIPPED, OrderStatus.DELIVERED)


class Report(NamedTuple):
    """What a shop says of an order, as far as is needed to tell news from a repeat."""

    status: str
    contents: str
    refunded: Decimal | None

    @classmethod
    def last_on(cls, order: models.Order) -> "Report":
        return cls(order.reported_status, order.reported_contents, order.reported_refunded)

    def after(self, entry: OrderEntry) -> "Report":
        refunded = entry.refunded if "refunded" in entry.model_fields_set else self.refunded
        if entry.as_of:  # its own system decides all the rest
            return self._replace(refunded=refunded)
        contents = repr((sorted(_goods(entry.lines).items()), _sums(entry), _paid(entry)))
        return Report(entry.status, hashlib.sha256(contents.encode()).hexdigest()[:16], refunded)


def raise_conflicts(
    entry: OrderEntry, before: Report, row: models.Order, kept: records.Order | None
) -> None:
    """`row` has been merged with the entry. `kept` is given if its lines or payments stayed."""
    now = Report.last_on(row)
    if now.status != before.status and (kind := _status_conflict(entry, before, row)):
        refunded = sum((refund.amount for refund in row.refunds.all()), ZERO)
        raise_conflict(kind, row, "" if entry.status in SENT else entry.status, amount=refunded)
    if now.refunded is not None and before.refunded and now.refunded < before.refunded:
        less = before.refunded - now.refunded
        raise_conflict(Kind.REFUND_LOWERED, row, now.refunded, reported=now.refunded, amount=less)
    just_sent = entry.status in SENT and before.status == OrderStatus.PAID
    if kept and row.as_of is None and row.status != OrderStatus.CANCELLED:
        other_goods = _goods(entry.lines) not in _goods_of(kept)
        other_sums = _sums(entry) != _sums(kept) or _paid(entry) not in _paid_for(kept)
        changed = now.contents != before.contents
        if (changed and (other_goods or other_sums)) or (just_sent and other_goods):
            raise_conflict(Kind.OTHER_CONTENTS, row, now.contents)
    address = entry.address.model_dump() if entry.address else None
    if row.redirected_here and address and address != row.address:
        is_new = row.replaced_address is not None and address != row.replaced_address
        if is_new or just_sent:
            raise_conflict(Kind.OTHER_ADDRESS, row, entry.status in SENT)


def _status_conflict(entry: OrderEntry, before: Report, row: models.Order) -> Conflict.Kind | None:
    if entry.status == row.status:
        return None
    if row.status == OrderStatus.CANCELLED and entry.status in SENT:
        return Kind.SHIPPED_AFTER_CANCELLING
    if entry.status == OrderStatus.CANCELLED:
        return Kind.CANCELLED_AFTER_SHIPPING
    went_back = before.status and STEPS.index(entry.status) < STEPS.index(
        OrderStatus(before.status)
    )
    return Kind.STATUS_REVERSED if went_back else None


def _goods(lines: Iterable[LineEntry | records.Line]) -> Counter[tuple[str, Decimal]]:
    units = Counter[tuple[str, Decimal]]()
    for line in lines:
        units[line.sku, line.unit_price] += line.quantity
    return units


def _goods_of(order: records.Order) -> Iterator[Counter[tuple[str, Decimal]]]:
    """A shop may or may not list the replacements that an exchange sent."""
    yield _goods(order.lines)
    yield _goods(line for line in order.lines if line.inherited is None)


def _sums(order: OrderEntry | records.Order) -> tuple[Decimal, Decimal, Decimal]:
    return order.shipping, order.tax, order.discount


def _paid(entry: OrderEntry) -> Decimal:
    return sum((payment.amount for payment in entry.payments), ZERO)


def _paid_for(order: records.Order) -> Sequence[Decimal]:
    """A shop may or may not take off what a swap or a new payment method sent back."""
    adjusted = sum(each.amount for each in order.refunds if each.kind is RefundKind.ADJUSTMENT)
    return [order.paid, order.paid - adjusted]
