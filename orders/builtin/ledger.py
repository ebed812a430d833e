"""Moves money and stock. The caller holds the customer's lock."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from django.db.models import F

from orders.models import Order, Payment, PaymentMethod, Refund, Variant
from orders.records import RefundKind
from orders.writes import Item, Movement, Quote


def move_money(order: Order, quote: Quote, kind: RefundKind, key: str) -> bool:
    """Returns whether staff have to pay out any of it."""
    for index, movement in enumerate(quote.charges):
        method = _method(order, movement)
        assert method is not None  # a charge is only ever quoted on a saved method
        credit(method, -movement.amount)
        Payment.objects.create(
            order=order,
            position=order.payments.count() + 1,
            provider=method.provider,
            method=method,
            amount=movement.amount,
            key=f"{key}:charge:{index}",
        )
    for index, movement in enumerate(quote.refunds):
        payment = order.payments.get(position=movement.payment or 0)
        # Added here and not in SQL, because SQLite would add decimals as floats.
        payment.refunded += movement.amount
        payment.save(update_fields=["refunded"])
        method = _method(order, movement)
        if method and not movement.by_staff:
            credit(method, movement.amount)
        Refund.objects.create(
            order=order,
            payment=payment,
            method=method,
            amount=movement.amount,
            kind=kind,
            to=movement.label,
            pending=movement.by_staff,
            key=f"{key}:refund:{index}",
        )
    return any(movement.by_staff for movement in quote.refunds)


def _method(order: Order, movement: Movement) -> PaymentMethod | None:
    methods = PaymentMethod.objects.filter(customer=order.customer_id)
    return methods.get(reference=movement.method) if movement.method else None


def credit(method: PaymentMethod, amount: Decimal) -> None:
    if method.balance is not None:
        method.balance += amount
        method.save(update_fields=["balance"])


def lock_stock(items: Iterable[Item]) -> None:
    """In key order, so that two customers cannot deadlock."""
    skus = {sku for item in items for sku in (item.sku, item.new_sku)}
    list(Variant.objects.select_for_update().filter(sku__in=skus).order_by("sku").values("sku"))


def move_stock(items: Iterable[Item], *, old: int = 0, new: int = 0) -> None:
    """`old` and `new` are +1 to restock or -1 to take: the item, and the one that replaces it."""
    changes: Counter[str] = Counter()
    for item in items:
        changes[item.sku] += old * item.quantity
        changes[item.new_sku] += new * item.quantity
    for sku, change in sorted(changes.items()):
        if sku and change:
            Variant.objects.filter(sku=sku).update(stock=F("stock") + change)


def claim_units(order: Order, items: Iterable[Item], sign: int = 1) -> None:
    for item in items:
        line = order.lines.filter(position=item.line or 0)
        line.update(claimed=F("claimed") + sign * item.quantity)
