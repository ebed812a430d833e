"""Books what staff did, or could not do, outside Counterhand for a write that was left to them."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from audit.trail.events import Actor, record
from orders.imports.reported_refunds import book_reported_refunds
from orders.models import Operation, Order, Refund, Transfer
from orders.money import ZERO
from orders.payments.transfers import UNCAPTURED
from orders.records import Provider
from orders.stores.builtin import ledger
from orders.stores.builtin.store import lock_customer, lock_order
from orders.stores.builtin.writes import swap_lines
from orders.writes import Quote


@transaction.atomic
def mark_paid_out(*, key: str, actor: Actor) -> None:
    """Book the money that this write left to staff, and that they have now moved elsewhere."""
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
            refund.method.credit(refund.amount)
    if total:
        record("refund.paid_out", amount=total, **about)
    for operation in Operation.objects.filter(key=key):
        operation.receipt["by_staff"] = False
        operation.save()


@transaction.atomic
def copy_swap(*, key: str, quote: Quote) -> None:
    """Copy a swap that staff made in the other system to our order, which is then free again."""
    if quote.by_staff and quote.totals and Operation.objects.filter(key=key).exists():
        order = Order.objects.get(number=quote.order)
        lock_order(order)
        ledger.claim_units(order, quote.items, -1)
        swap_lines(order, quote)
        if quote.charged:
            position = order.payments.count() + 1
            order.payments.create(position=position, provider=Provider.MANUAL, amount=quote.charged)
        order.as_of = timezone.now()  # so that an export from before it cannot undo it
        order.save()


@transaction.atomic
def release_request(*, key: str, quote: Quote, actor: Actor) -> None:
    """End the reservation of a request that staff could not carry out in the other system."""
    if not Operation.objects.filter(key=key).exists():
        return  # another store took the request, and holds the reservation
    order = Order.objects.get(number=quote.order)
    lock_order(order)
    ledger.claim_units(order, quote.items, -1)
    _drop_pending_refunds(order, key)
    if order.as_of and order.reported_refunded:  # the export's refund was taken for this one
        booked = sum((refund.amount for refund in order.refunds.all()), ZERO)
        book_reported_refunds({order: order.reported_refunded - booked})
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
        lock_order(order)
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
