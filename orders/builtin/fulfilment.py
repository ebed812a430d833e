"""What staff do to the built-in store's orders: ship them, receive returns, pay out refunds."""

from decimal import Decimal
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail import Actor, record
from orders import records
from orders.builtin import ledger
from orders.builtin.store import BuiltinStore, lock_customer
from orders.builtin.writing import swap_lines
from orders.errors import Refusal
from orders.models import Operation, Order, Parcel, Refund, Return, Transfer
from orders.money import ZERO
from orders.records import OrderStatus, Provider, Reason, RefundKind, ReturnStatus
from orders.rules import payments
from orders.rules.consistency import find_contradiction
from orders.rules.delivered import already_refunded, refunded_for_no_item
from orders.rules.unshipped import require_live
from orders.storefile import ParcelEntry, Tracked
from orders.stripe.charging import authorised
from orders.stripe.transfers import UNCAPTURED, require_collected, send_transfers
from orders.writes import Quote

# Sent inside the transaction, with `goods`, the `quote` as it was settled, and whether a refund
# is still `pending` at Stripe.
return_received = Signal()
return_cancelled = Signal()  # likewise, with `goods`

UNSELLABLE = {Reason.DAMAGED, Reason.DEFECTIVE, Reason.MISSING}


@transaction.atomic
def ship_order(*, order: Order, carrier: str, tracking: str, actor: Actor) -> None:
    """Sends all that is still in the warehouse, which may be a replacement."""
    _lock(order)
    current = BuiltinStore().get_order(order.customer_id, order.number)
    require_live(current)
    waiting = order.parcels.filter(shipped_at=None, delivered_at=None).first()
    if waiting is None and order.status != OrderStatus.PAID:
        raise Refusal("NOTHING_TO_SHIP", _("Everything in this order has already shipped."))
    parcel = waiting or Parcel(order=order)
    parcel.carrier, parcel.tracking, parcel.shipped_at = carrier, tracking, timezone.now()
    parcel.recorded_here = True
    parcel.save()
    if order.status == OrderStatus.PAID:
        order.status, order.shipped_at = OrderStatus.SHIPPED, parcel.shipped_at
        order.save()
    record("order.shipped", actor=actor, customer=order.customer_id, order=order.number)


@transaction.atomic
def deliver_order(*, order: Order, actor: Actor) -> None:
    _lock(order)
    now = timezone.now()
    travelling = order.parcels.filter(shipped_at__isnull=False, delivered_at=None)
    if not travelling.update(delivered_at=now) and order.status != OrderStatus.SHIPPED:
        raise Refusal("NOTHING_ON_ITS_WAY", _("Nothing in this order is on its way."))
    if order.status == OrderStatus.SHIPPED and not order.parcels.filter(delivered_at=None).exists():
        order.status, order.delivered_at = OrderStatus.DELIVERED, now
        order.save()
    record("order.delivered", actor=actor, customer=order.customer_id, order=order.number)


@transaction.atomic
def record_parcel(*, order: Order, entry: ParcelEntry, actor: Actor) -> None:
    """Adds or updates the parcel with this tracking number. The order's status follows its parcels."""
    _lock(order)
    store = BuiltinStore()
    before = store.get_order(order.customer_id, order.number)
    require_live(before)
    if stray := set(entry.skus) - {line.sku for line in before.lines}:
        raise Refusal("ITEM_NOT_IN_ORDER", f"Order {order.number} has no {min(stray)}.")
    known = order.parcels.filter(tracking=entry.tracking).first()
    parcel = (
        known or order.parcels.filter(tracking="", shipped_at=None).first() or Parcel(order=order)
    )
    for name, value in entry.model_dump(include=set(Tracked.model_fields)).items():
        setattr(parcel, name, value or getattr(parcel, name))
    parcel.shipped_at = parcel.shipped_at or parcel.delivered_at or timezone.now()
    if not parcel.replacement:
        parcel.lines = [line.id for line in before.lines if line.sku in entry.skus] or parcel.lines
    parcel.recorded_here = True
    parcel.save()
    after = store.get_order(order.customer_id, order.number)
    arrivals = [box.delivered_at if box else None for box in map(after.parcel_of, after.lines)]
    if order.status != OrderStatus.DELIVERED:
        order.shipped_at = order.shipped_at or parcel.shipped_at
        order.status = OrderStatus.DELIVERED if all(arrivals) else OrderStatus.SHIPPED
        order.delivered_at = max(filter(None, arrivals)) if all(arrivals) else None
        order.save()
    if rule := find_contradiction(store.get_order(order.customer_id, order.number)):
        raise Refusal("CONFLICT", f"That cannot be right: {rule.replace('_', ' ')}.")
    record("parcel.recorded", actor=actor, customer=order.customer_id, order=order.number)


@transaction.atomic
def clear_flag(*, order: Order, actor: Actor) -> None:
    """Staff have looked into it. An import that still has the flag sets it again."""
    _lock(order)
    if not order.flagged:
        raise Refusal("NOT_FLAGGED", _("This order is not flagged."))
    order.flagged = False
    order.save(update_fields=["flagged"])
    record("order.cleared", actor=actor, customer=order.customer_id, order=order.number)


def receive_return(*, goods: Return, actor: Actor) -> None:
    """The refund or the replacement follows, as it was quoted to the customer."""
    due = Quote(**goods.quote).model_copy(update={"when": "now"})
    # Each try authorises afresh: Stripe would replay an earlier decline under the same key.
    with authorised(goods.order.customer_id, due, f"{goods.code}:{uuid4()}") as intent:
        _settle_return(goods, intent, actor)
    send_transfers(goods.code)


@transaction.atomic
def _settle_return(goods: Return, intent: str, actor: Actor) -> None:
    quote = _close(goods, ReturnStatus.RECEIVED, actor)
    order, store = goods.order, BuiltinStore()
    current = store.get_order(order.customer_id, order.number)
    customer, owed = store.get_customer(order.customer_id), _still_owed(goods, quote, current)
    method: str | None = goods.payment_method or None
    if not quote.charged and method not in {each.id for each in customer.payment_methods}:
        method = None  # it has been removed, so the money goes back the way it came
    refunds, charges = payments.settle_difference(current, customer, quote.charged - owed, method)
    quote = quote.model_copy(update={"refunds": refunds, "charges": charges, "when": "now"})
    require_collected(quote)
    kind = RefundKind.ADJUSTMENT if goods.exchange else RefundKind.RETURN
    ledger.move_money(order, quote, kind, goods.code, intent)
    if goods.reason not in UNSELLABLE:
        ledger.move_stock(quote.items, old=+1)
    if goods.exchange:
        _add_replacements(order, quote)
    record(
        "return.settled",
        actor=actor,
        customer=order.customer_id,
        order=order.number,
        code=goods.code,
        refunded=quote.refunded,
        charged=quote.charged,
    )
    return_received.send(
        Return, goods=goods, quote=quote, pending=ledger.has_pending_transfer(goods.code)
    )


def _still_owed(goods: Return, quote: Quote, order: records.Order) -> Decimal:
    """Refunds since may have drawn on the order's payments, or have been for these very goods."""
    meanwhile = max(refunded_for_no_item(order) - quote.compensated, ZERO)
    if goods.exchange and meanwhile >= sum(item.value for item in quote.items) > 0:
        raise already_refunded(order)
    if withheld := min(meanwhile, quote.refunded):  # once, however many returns are on their way
        for other in goods.order.returns.filter(status=ReturnStatus.REQUESTED):
            other.quote["compensated"] = str(Quote(**other.quote).compensated + withheld)
            other.save(update_fields=["quote"])
    return min(quote.refunded - withheld, order.paid - order.refunded)


@transaction.atomic
def cancel_return(*, goods: Return, actor: Actor) -> None:
    quote = _close(goods, ReturnStatus.CANCELLED, actor)
    ledger.claim_units(goods.order, quote.items, -1)
    ledger.move_stock(quote.items, new=+1)
    return_cancelled.send(Return, goods=goods)


@transaction.atomic
def mark_paid_out(*, key: str, actor: Actor) -> None:
    """Staff have moved, elsewhere, the money that the write with this key left to them."""
    with_stripe = [Transfer.State.UNKNOWN, Transfer.State.PENDING]
    refunds = Refund.objects.filter(write=key, pending=True).exclude(
        transfer__state__in=with_stripe
    )
    captures = Transfer.objects.filter(UNCAPTURED, write=key).exclude(state__in=with_stripe)
    refund, capture = refunds.first(), captures.first()
    order = refund.order if refund else capture and capture.payment.order
    if not order:
        return
    lock_customer(order.customer_id)
    about: dict[str, Any] = {"actor": actor, "customer": order.customer_id, "order": order.number}
    if collected := sum(capture.amount for capture in captures):
        captures.update(state=Transfer.State.COLLECTED)
        record("payment.collected", amount=collected, **about)
    total = ZERO
    for refund in refunds:
        refund.pending = False
        refund.save(update_fields=["pending"])
        total += refund.amount
        if refund.method:
            ledger.credit(refund.method, refund.amount)
    if total:
        record("refund.paid_out", amount=total, **about)
    for operation in Operation.objects.filter(key=key):
        operation.receipt["by_staff"] = False
        operation.save()


@transaction.atomic
def copy_swap(*, key: str, quote: Quote) -> None:
    """Staff have swapped an order's items in the other system. Our copy follows, and is free again."""
    if quote.by_staff and quote.totals and Operation.objects.filter(key=key).exists():
        order = Order.objects.get(number=quote.order)
        _lock(order)
        ledger.claim_units(order, quote.items, -1)
        swap_lines(order, quote)
        if quote.charged:
            position = order.payments.count() + 1
            order.payments.create(position=position, provider=Provider.MANUAL, amount=quote.charged)
        order.as_of = timezone.now()  # so that an export from before it cannot undo it
        order.save()


@transaction.atomic
def release_request(*, key: str, quote: Quote, actor: Actor) -> None:
    """Staff could not do in the other system what was requested, so its reservation ends."""
    if not Operation.objects.filter(key=key).exists():
        return  # another store took the request, and holds the reservation
    order = Order.objects.get(number=quote.order)
    _lock(order)
    ledger.claim_units(order, quote.items, -1)
    _drop_pending_refunds(order, key)
    record("request.released", actor=actor, customer=order.customer_id, order=order.number, key=key)


@transaction.atomic
def drop_payment(*, key: str, actor: Actor) -> None:
    """The write's charge was never collected. So it does not count as paid, and what it was to
    replace is not refunded.
    """
    failed = Transfer.objects.filter(
        write=key, refund=None, state__in=[Transfer.State.FAILED, Transfer.State.LOST]
    )
    for capture in failed:
        payment, order = capture.payment, capture.payment.order
        _lock(order)
        payment.refresh_from_db()
        about: dict[str, Any] = {"customer": order.customer_id, "order": order.number}
        record("payment.dropped", actor=actor, amount=payment.amount - payment.refunded, **about)
        payment.amount = payment.refunded
        payment.save(update_fields=["amount"])
        Transfer.objects.filter(write=key, refund__pending=True).delete()  # held, so never sent
        _drop_pending_refunds(order, key)
    failed.update(state=Transfer.State.DROPPED)


def _drop_pending_refunds(order: Order, key: str) -> None:
    for refund in order.refunds.filter(write=key, pending=True):
        refund.payment.refunded -= refund.amount
        refund.payment.save(update_fields=["refunded"])
        refund.delete()


def _lock(order: Order) -> None:
    lock_customer(order.customer_id)
    order.refresh_from_db()


def _close(goods: Return, status: ReturnStatus, actor: Actor) -> Quote:
    _lock(goods.order)
    if not Return.objects.filter(pk=goods.pk, status=ReturnStatus.REQUESTED).update(status=status):
        raise Refusal("RETURN_CLOSED", _("This return has already been received or cancelled."))
    goods.status = status
    record(
        f"return.{status}",
        actor=actor,
        customer=goods.order.customer_id,
        order=goods.order_id,
        code=goods.code,
    )
    goods.refresh_from_db(fields=["quote"])  # receiving another return may have changed it
    quote = Quote(**goods.quote)
    ledger.lock_stock(quote.items)
    return quote


def _add_replacements(order: Order, quote: Quote) -> None:
    positions = []
    for position, item in enumerate(quote.items, order.lines.count() + 1):
        order.lines.create(
            position=position,
            variant_id=item.new_sku,
            quantity=item.quantity,
            unit_price=item.new_price,
            inherited=item.new_value,
        )
        positions.append(position)
    order.parcels.create(lines=positions, replacement=True)
