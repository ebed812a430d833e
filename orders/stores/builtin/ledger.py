"""Moves money and stock. The caller holds the customer's lock."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import F, Q

from orders.models import Line, Order, Payment, PaymentMethod, Refund, Transfer, Variant
from orders.payments.outside_refunds import stripe_references
from orders.payments.transfers import UNCAPTURED
from orders.records import Provider, RefundKind
from orders.writes import Item, Movement, Quote


def move_money(order: Order, quote: Quote, kind: RefundKind, key: str, intent: str = "") -> None:
    """Book a quote's charges and refunds.

    What goes through Stripe is only written down here. `intent` has authorised the charge.
    """
    for index, movement in enumerate(quote.charges):
        if not (movement.by_staff or quote.by_staff):
            _charge(order, movement, key, f"{key}:charge:{index}", intent)
    for index, movement in enumerate(quote.refunds):
        refund = movement.model_copy(update={"by_staff": movement.by_staff or quote.by_staff})
        _refund(order, refund, kind, key, f"{key}:refund:{index}", named=bool(quote.items))


def _charge(order: Order, movement: Movement, write: str, key: str, intent: str) -> None:
    method = _method(order, movement)
    assert method is not None  # a charge is only ever quoted on a saved method
    method.credit(-movement.amount)
    payment = order.payments.create(
        position=order.payments.count() + 1,
        provider=method.provider,
        method=method,
        reference=intent,
        amount=movement.amount,
        key=key,
    )
    if intent:
        Transfer.objects.create(key=key, write=write, payment=payment)


def _refund(
    order: Order, movement: Movement, kind: RefundKind, write: str, key: str, *, named: bool
) -> None:
    payment = Payment.objects.get(order=order.pk, position=movement.payment or 0)
    # Added here and not in SQL, because SQLite would add decimals as floats.
    payment.refunded += movement.amount
    payment.save(update_fields=["refunded"])
    method = _method(order, movement)
    asks_stripe = not movement.by_staff and _needs_stripe(order, payment, kind)
    refund = Refund(
        order=order,
        payment=payment,
        method=method,
        amount=movement.amount,
        kind=kind,
        for_no_item=kind is RefundKind.COMPENSATION and not named,
        to=movement.label,
        pending=movement.by_staff or asks_stripe,
        key=key,
        write=write,
    )
    refund.save()
    if asks_stripe:
        Transfer.objects.create(key=key, write=write, payment=payment, refund=refund)
    elif method and not movement.by_staff:
        method.credit(movement.amount)


def _needs_stripe(order: Order, payment: Payment, kind: RefundKind) -> bool:
    """Say whether Stripe must be asked before this refund is paid.

    Stripe may have paid back this very money or, out of any payment, the same item's.
    """
    for_items = kind in (RefundKind.COMPENSATION, RefundKind.RETURN)
    return payment.provider == Provider.STRIPE or (for_items and bool(stripe_references(order)))


def has_pending_transfer(write: str) -> bool:
    return Transfer.objects.filter(Q(refund__pending=True) | UNCAPTURED, write=write).exists()


def _method(order: Order, movement: Movement) -> PaymentMethod | None:
    if not movement.method:
        return None
    return PaymentMethod.objects.get(customer=order.customer_id, reference=movement.method)


def lock_stock(items: Iterable[Item]) -> None:
    lock_variants(sku for item in items for sku in (item.sku, item.new_sku) if sku)


def lock_variants(skus: Iterable[str]) -> None:
    """Lock these variants' stock.

    In key order, so that two callers cannot deadlock. New lines may still refer to them.
    """
    locked = Variant.objects.select_for_update(no_key=True).filter(sku__in=set(skus))
    list(locked.order_by("sku").values("sku"))


def move_stock(items: Iterable[Item], *, old: int = 0, new: int = 0) -> None:
    """Change the items' stock.

    `old` and `new` are +1 to restock or -1 to take: the item, and the one that replaces it.
    """
    changes: Counter[str] = Counter()
    for item in items:
        changes[item.sku] += old * item.quantity
        changes[item.new_sku] += new * item.quantity
    for sku, change in sorted(changes.items()):
        if sku and change:
            Variant.objects.filter(sku=sku).update(stock=F("stock") + change)


def claim_units(order: Order, items: Iterable[Item], sign: int = 1) -> None:
    for item in items:
        line = Line.objects.filter(order=order, position=item.line or 0)
        line.update(claimed=F("claimed") + sign * item.quantity)
