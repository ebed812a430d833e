"""Settles a return when its goods arrive, or cancels it."""

from decimal import Decimal
from uuid import uuid4

from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from audit.trail.events import Actor, record
from orders import records
from orders.conflicts.reports import require_answered
from orders.errors import Refusal
from orders.models import Order, Return
from orders.money import ZERO
from orders.payments.charges import authorised
from orders.payments.outside_refunds import require_nothing_paid_elsewhere
from orders.payments.transfers import require_collected, send_transfers
from orders.records import Reason, RefundKind, ReturnStatus
from orders.rules import payments
from orders.rules.delivered import already_refunded, refunded_for_no_item
from orders.stores.builtin import ledger
from orders.stores.builtin.store import BuiltinStore, lock_order
from orders.writes import Quote

# Sent inside the transaction, with `goods`, the `quote` as it was settled, and whether a refund
# is still `pending` at Stripe.
return_received = Signal()
return_cancelled = Signal()  # likewise, with `goods`

UNSELLABLE = {Reason.DAMAGED, Reason.DEFECTIVE, Reason.MISSING}


def receive_return(*, goods: Return, actor: Actor) -> None:
    """Mark a return received, and give the refund or the replacement that was quoted."""
    due = Quote(**goods.quote).model_copy(update={"when": "now"})
    if goods.exchange:  # a refund is checked as it is sent
        require_nothing_paid_elsewhere(goods.order)
    # Each try authorises afresh: Stripe would replay an earlier decline under the same key.
    with authorised(goods.order.customer_id, due, f"{goods.code}:{uuid4()}") as intent:
        _settle_return(goods, intent, actor)
    send_transfers(goods.code)


@transaction.atomic
def _settle_return(goods: Return, intent: str, actor: Actor) -> None:
    quote = _close(goods, ReturnStatus.RECEIVED, actor)
    order, store = goods.order, BuiltinStore()
    current = store.get_order(order.customer_id, order.number)
    customer = store.get_customer(order.customer_id)
    owed = min(quote.refunded - _withhold(goods, quote, current), current.paid - current.refunded)
    method: str | None = goods.payment_method or None
    if not quote.charged and method not in {each.id for each in customer.payment_methods}:
        method = None  # it has been removed, so the money goes back the way it came
    refunds, charges = payments.settle_difference(current, customer, quote.charged - owed, method)
    quote = quote.model_copy(update={"refunds": refunds, "charges": charges, "when": "now"})
    require_collected(quote)
    require_answered(order.customer_id, quote)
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


def _withhold(goods: Return, quote: Quote, order: records.Order) -> Decimal:
    """Take what was refunded meanwhile for no item off this return, as it may be for these goods.

    It is taken off once, however many returns are on their way, so the others are told.
    """
    meanwhile = max(refunded_for_no_item(order) - quote.earlier.for_no_item, ZERO)
    if goods.exchange and meanwhile >= sum(item.value for item in quote.items) > 0:
        raise already_refunded(order)
    if withheld := min(meanwhile, quote.refunded):
        for other in goods.order.returns.filter(status=ReturnStatus.REQUESTED):
            known = Quote(**other.quote).earlier.for_no_item + withheld
            other.quote.setdefault("earlier", {})["for_no_item"] = str(known)
            other.save(update_fields=["quote"])
    return withheld


@transaction.atomic
def cancel_return(*, goods: Return, actor: Actor) -> None:
    quote = _close(goods, ReturnStatus.CANCELLED, actor)
    ledger.claim_units(goods.order, quote.items, -1)
    ledger.move_stock(quote.items, new=+1)
    return_cancelled.send(Return, goods=goods)


def _close(goods: Return, status: ReturnStatus, actor: Actor) -> Quote:
    lock_order(goods.order)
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
