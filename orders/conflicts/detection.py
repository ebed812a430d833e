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
from orders.conflicts.reports import raise_conflict, withdraw_conflicts
from orders.imports.store_file import LineEntry, OrderEntry
from orders.money import ZERO
from orders.records import OrderStatus, RefundKind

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
        refunded = self.refunded
        if "refunded" in entry.model_fields_set:
            refunded = max(entry.refunded - (entry.refunded_here or ZERO), ZERO)
        if entry.as_of:  # its own system decides all the rest
            return self._replace(refunded=refunded)
        left = entry.status == OrderStatus.PAID and any(
            each.shipped_at or each.delivered_at for each in (entry, *entry.parcels)
        )
        contents = [sorted(_goods(entry.lines).items()), _sums(entry), _paid(entry)]
        contents += [_own_amounts(entry.lines), sorted(_payments(entry))]
        digest = hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
        return Report(OrderStatus.SHIPPED if left else entry.status, digest, refunded)


def raise_conflicts(
    entry: OrderEntry, before: Report, row: models.Order, kept: records.Order | None
) -> None:
    """`row` has been merged with the entry. `kept` is given if its lines or payments stayed."""
    now = Report.last_on(row)
    if kind := _status_conflict(before.status, now.status, row.status):
        _raise(kind, row, amount=sum((refund.amount for refund in row.refunds.all()), ZERO))
    if now.refunded is not None and (less := (before.refunded or ZERO) - now.refunded) > 0:
        only_ours = entry.refunded_here is not None and less <= row.refunds_matched
        if not only_ours:
            _raise(Kind.REFUND_LOWERED, row, reported=now.refunded, amount=less)
    just_sent = now.status in SENT and before.status == OrderStatus.PAID
    if kept and row.as_of is None and now.status != OrderStatus.CANCELLED:
        other_goods = _goods(entry.lines) not in _goods_of(kept)
        changed = before.contents and now.contents != before.contents
        if (changed and (other_goods or _other_money(entry, row, kept))) or (
            just_sent and other_goods and row.status != OrderStatus.CANCELLED
        ):
            _raise(Kind.OTHER_CONTENTS, row)
    address = entry.address.model_dump() if entry.address else None
    if row.redirected_here and address and address != row.address:
        if just_sent or row.replaced_address not in (None, address):
            _raise(Kind.OTHER_ADDRESS, row)
        if row.replaced_address != address:
            row.replaced_address = address
            row.save(update_fields=["replaced_address"])


def _raise(kind: Conflict.Kind, row: models.Order, **figures: Decimal) -> None:
    """The last report has shown that it is news, so it takes the place of any like it."""
    withdraw_conflicts(row.conflict_set.filter(kind=kind))
    raise_conflict(kind, row, "", **figures)


def _status_conflict(before: str, now: str, ours: str) -> Conflict.Kind | None:
    if now in (before, ours):
        return None
    if ours == OrderStatus.CANCELLED and now in SENT:
        return None if before in SENT else Kind.SHIPPED_AFTER_CANCELLING
    if now == OrderStatus.CANCELLED:
        return Kind.CANCELLED_AFTER_SHIPPING
    went_back = before and STEPS.index(OrderStatus(now)) < STEPS.index(OrderStatus(before))
    return Kind.STATUS_REVERSED if went_back else None


def _other_money(entry: OrderEntry, row: models.Order, kept: records.Order) -> bool:
    stored = row.payments.values_list("provider", "method__reference", "reference")
    ours = {(provider, method or "", reference) for provider, method, reference in stored}
    own = _own_amounts(entry.lines)
    return (
        _sums(entry) != _sums(kept)
        or _paid(entry) not in _paid_for(kept)
        or not _payments(entry) <= ours
        or bool(own and own != _own_amounts(kept.lines))
    )


def _own_amounts(lines: Iterable[LineEntry | records.Line]) -> list[str]:
    stated = (line for line in lines if line.discount or line.tax is not None)
    return sorted(f"{line.sku}/{line.discount}/{line.tax}" for line in stated)


def _payments(entry: OrderEntry) -> set[tuple[str, str, str]]:
    return {(each.provider.value, each.method, each.reference) for each in entry.payments}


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
