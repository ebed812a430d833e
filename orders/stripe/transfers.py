"""Sends the refunds and captures that have been committed here, and follows them to their end."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from audit.trail import SYSTEM, record
from orders.models import Refund, Transfer
from orders.stripe.client import KEY, minor_units, sdk

log = logging.getLogger(__name__)

# Sent inside the transaction, with `transfer`. A person now has to move, or check on, its money.
transfer_failed = Signal()

State = Transfer.State
TRANSITIONS = {
    State.UNKNOWN: {State.PENDING, State.PAID, State.FAILED, State.LOST},
    State.PENDING: {State.PAID, State.FAILED},
    State.PAID: {State.FAILED},  # a bank can bounce a refund weeks later
    State.LOST: {State.PENDING, State.PAID},
}
STATES = {"succeeded": State.PAID, "failed": State.FAILED, "canceled": State.FAILED}
UNCAPTURED = Q(refund=None) & ~Q(state__in=[State.PAID, State.COLLECTED, State.DROPPED])
NOT_AN_ANSWER = (409, 429)  # the request was not looked at
# Far inside the day for which Stripe remembers a key, so sending again can never pay twice.
GIVE_UP_AFTER = timedelta(hours=1)
RECHECK = {State.UNKNOWN: timedelta(seconds=20), State.PENDING: timedelta(minutes=30)}


def send_transfers(key: str, *, look_first: bool = False) -> None:
    """Call it once the write with this key has committed, and outside any transaction."""
    for transfer in Transfer.objects.filter(write=key, state=State.UNKNOWN).order_by("id"):
        _follow(transfer, look_first=look_first, first_time=True)


def reconcile() -> None:
    now = timezone.now()
    due = Q(
        *(Q(state=s, checked_at__lt=now - wait) for s, wait in RECHECK.items()), _connector=Q.OR
    )
    for transfer in Transfer.objects.filter(due).order_by("checked_at")[:50]:
        mine = Transfer.objects.filter(pk=transfer.pk, checked_at=transfer.checked_at)
        if mine.update(checked_at=now):
            _follow(transfer, look_first=True, first_time=False)


def take_refund_event(refund: Any) -> None:
    """Events come early, twice and out of order, so one only prompts a fresh look at the refund."""
    key = (refund.to_dict().get("metadata") or {}).get(KEY)
    if transfer := Transfer.objects.filter(key=key, refund__isnull=False).first():
        _move(transfer, _state_of(sdk().v1.refunds.retrieve(refund.id)))


def _follow(transfer: Transfer, *, look_first: bool, first_time: bool) -> None:
    from stripe import StripeError

    if transfer.refund and Transfer.objects.filter(UNCAPTURED, write=transfer.write).exists():
        # The old payment goes back only once the new one is in. Until then its key is unused.
        Transfer.objects.filter(pk=transfer.pk).update(created_at=timezone.now())
        return
    too_old = timezone.now() - transfer.created_at > GIVE_UP_AFTER
    try:
        state = _look_up(transfer) if look_first else None
        if state is None and transfer.state == State.UNKNOWN and not too_old:
            state = _send(transfer, first_time=first_time)
    except StripeError as error:
        log.warning("Stripe gave no answer about %s: %s", transfer.key, type(error).__name__)
        state = None
    if state or too_old:
        _move(transfer, state or State.LOST)


def _send(transfer: Transfer, *, first_time: bool) -> Transfer.State:
    from stripe import StripeError

    options: Any = {"idempotency_key": transfer.key}
    try:
        if transfer.refund is None:
            return _state_of(
                sdk().v1.payment_intents.capture(transfer.payment.reference, options=options)
            )
        amount = minor_units(transfer.refund.amount, transfer.payment.order.currency)
        fields: Any = {**_source(transfer), "amount": amount, "metadata": {KEY: transfer.key}}
        return _state_of(sdk().v1.refunds.create(fields, options))
    except StripeError as error:
        status = error.http_status or 500
        if status >= 500 or status in NOT_AN_ANSWER:
            raise
        # A refusal of a repeat says nothing about what became of the first try.
        return State.FAILED if first_time else State.LOST


def _look_up(transfer: Transfer) -> Transfer.State | None:
    if transfer.refund is None:
        intent = sdk().v1.payment_intents.retrieve(transfer.payment.reference)
        return None if intent.status == "requires_capture" else _state_of(intent)
    for refund in sdk().v1.refunds.list(_source(transfer)).auto_paging_iter():
        if (refund.to_dict().get("metadata") or {}).get(KEY) == transfer.key:
            return _state_of(refund)
    return None


def _source(transfer: Transfer) -> Any:
    reference = transfer.payment.reference
    return {"payment_intent" if reference.startswith("pi_") else "charge": reference}


def _state_of(answer: Any) -> Transfer.State:
    return STATES.get(answer.status, State.PENDING)


@transaction.atomic
def _move(transfer: Transfer, state: Transfer.State) -> None:
    sources = [before for before, after in TRANSITIONS.items() if state in after]
    if not Transfer.objects.filter(pk=transfer.pk, state__in=sources).update(state=state):
        return
    transfer.state = state
    Refund.objects.filter(transfer=transfer).update(pending=state is not State.PAID)
    order = transfer.payment.order
    record(
        f"transfer.{state}",
        actor=SYSTEM,
        customer=order.customer_id,
        order=order.number,
        key=transfer.key,
        amount=transfer.amount,
    )
    if state in (State.FAILED, State.LOST):
        transfer_failed.send(Transfer, transfer=transfer)
