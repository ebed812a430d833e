"""Sends the refunds and captures that have been committed here, and follows them to their end."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.database.clock import pull_back
from audit.trail.events import SYSTEM, record
from orders.errors import Refusal
from orders.models import Customer, Refund, Transfer
from orders.money import BOUNCES_WITHIN
from orders.payments.client import KEY, minor_units, sdk
from orders.payments.holds import release_unused
from orders.payments.outside_refunds import (
    REFUNDED_ELSEWHERE,
    find_paid_elsewhere,
    key_of,
    list_refunds,
    source_of,
)
from orders.payments.refusals import log_failure, refusal_in
from orders.writes import Quote

# Sent inside the transaction, with `transfer` and `reason`. A person now has to move, or check on,
# its money.
transfer_failed = Signal()

State = Transfer.State
TRANSITIONS = {
    State.UNKNOWN: {State.PENDING, State.PAID, State.FAILED, State.LOST},
    State.PENDING: {State.PAID, State.FAILED},
    State.PAID: {State.FAILED},  # a bank can bounce a refund weeks later
    State.LOST: {State.PENDING, State.PAID},
}
STATES = {
    "succeeded": State.PAID,
    **dict.fromkeys(("failed", "canceled", "requires_payment_method"), State.FAILED),
}
UNCAPTURED = Q(refund=None) & ~Q(state__in=[State.PAID, State.COLLECTED, State.DROPPED])
# Reasons for which the customer may have the money already. All but the first are Stripe's.
MAYBE_PAID = {
    REFUNDED_ELSEWHERE,
    *("charge_already_refunded", "charge_disputed", "refund_disputed_payment"),
    *("charge_for_pending_refund_disputed", "idempotency_error"),
}
# Far inside the day for which Stripe remembers a key, so sending again can never pay twice.
GIVE_UP_AFTER = timedelta(hours=1)
RECHECK = {
    State.UNKNOWN: timedelta(seconds=20),
    State.PENDING: timedelta(minutes=30),
    State.LOST: timedelta(minutes=30),  # only looked up, so that staff need not pay it again
    State.PAID: timedelta(days=1),  # a webhook can be lost, or never have been set up
}
BATCH = 50


class Outcome(NamedTuple):
    state: Transfer.State
    reason: str = ""


def require_collected(quote: Quote) -> None:
    """Refuse to pay back a charge that has not been captured.

    An order counts it as paid from the start.
    """
    uncaptured = Transfer.objects.filter(UNCAPTURED, payment__order=quote.order)
    if quote.refunds and uncaptured.exists():
        message = _("Our team has to sort out a payment for order %(order)s first.")
        raise Refusal("PAYMENT_UNSETTLED", message % {"order": quote.order})


def send_transfers(key: str) -> None:
    """Send a write's transfers to Stripe. Call it after the commit, outside any transaction."""
    for transfer in Transfer.objects.filter(write=key, state=State.UNKNOWN).order_by("id"):
        _follow(transfer, new=True)


def states_of(write: str) -> dict[str, str]:
    """The state of each of a write's transfers, by its key."""
    return dict(Transfer.objects.filter(write=write).values_list("key", "state"))


def reconcile() -> None:
    release_unused()
    now = timezone.now()
    for state, wait in RECHECK.items():
        followed = Transfer.objects.filter(state=state)
        if state is State.PAID:
            followed = followed.filter(refund__isnull=False, created_at__gt=now - BOUNCES_WITHIN)
        elif state is State.LOST:
            followed = followed.filter(refund__pending=True, created_at__gt=now - BOUNCES_WITHIN)
        pull_back(followed, "checked_at")
        due = followed.filter(checked_at__lt=now - wait)
        for transfer in due.order_by("checked_at")[:BATCH]:
            if due.filter(pk=transfer.pk).update(checked_at=now):  # or another worker has it
                _follow(transfer)


def take_refund_event(refund: Any) -> None:
    """Look afresh at the refund that an event names. Events come early, twice and out of order."""
    if transfer := Transfer.objects.filter(key=key_of(refund), refund__isnull=False).first():
        _move(transfer, _outcome_of(sdk().v1.refunds.retrieve(refund.id)))


def _follow(transfer: Transfer, *, new: bool = False) -> None:
    """Take a transfer one step towards its end.

    Even a new one is looked up first: a restored backup forgets what Stripe has been sent.
    """
    from stripe import StripeError

    if transfer.refund and Transfer.objects.filter(UNCAPTURED, write=transfer.write).exists():
        # The old payment goes back only once the new one is in. Until then its key is unused.
        Transfer.objects.filter(pk=transfer.pk).update(created_at=timezone.now())
        return
    too_old = timezone.now() - transfer.created_at > GIVE_UP_AFTER
    try:
        refund = transfer.refund
        outcome = _look_up_refund(transfer, refund) if refund else _look_up_capture(transfer)
        if outcome is None and transfer.state == State.UNKNOWN and not too_old:
            outcome = _send(transfer)
    except StripeError as error:
        log_failure(error, transfer.key)
        outcome = None
        # One that Stripe is known to have goes on there, whatever has become of our key.
        if (reason := refusal_in(error)) and transfer.state == State.UNKNOWN:
            # An earlier try whose answer was lost may have been paid, and that cannot be seen now.
            unsent = new or (transfer.refund and not transfer.refund.through_stripe)
            outcome = Outcome(State.FAILED if unsent else State.LOST, reason)
    if outcome or too_old:
        _move(transfer, outcome or Outcome(State.LOST))


def _look_up_capture(transfer: Transfer) -> Outcome | None:
    intent = sdk().v1.payment_intents.retrieve(transfer.payment.reference)
    return None if intent.status == "requires_capture" else _outcome_of(intent)


def _look_up_refund(transfer: Transfer, refund: Refund) -> Outcome | None:
    reference = transfer.payment.reference
    listed = {reference: list_refunds(reference)} if refund.through_stripe else {}
    for theirs in listed.get(reference, ()):
        if key_of(theirs) == transfer.key:
            return _outcome_of(theirs)
    if transfer.state == State.UNKNOWN and (reason := find_paid_elsewhere(refund.order, listed)):
        return Outcome(State.FAILED, reason)
    return None


def _send(transfer: Transfer) -> Outcome:
    from stripe import StripeError

    options: Any = {"idempotency_key": transfer.key}
    try:
        if transfer.refund is None:
            return _outcome_of(
                sdk().v1.payment_intents.capture(transfer.payment.reference, options=options)
            )
        if not transfer.refund.through_stripe:
            return Outcome(State.PAID)  # it only waited for Stripe's word, and `_move` pays it
        amount = minor_units(transfer.refund.amount, transfer.payment.order.currency)
        source = source_of(transfer.payment.reference)
        fields: Any = {**source, "amount": amount, "metadata": {KEY: transfer.key}}
        return _outcome_of(sdk().v1.refunds.create(fields, options))
    except StripeError as error:
        if not (reason := refusal_in(error)):
            raise
        log_failure(error, transfer.key)
        return Outcome(State.FAILED, reason)


def _outcome_of(answer: Any) -> Outcome:
    reason = answer.to_dict().get("failure_reason") or ""
    return Outcome(STATES.get(answer.status, State.PENDING), reason)


@transaction.atomic
def _move(transfer: Transfer, outcome: Outcome) -> None:
    state, reason = outcome.state, outcome.reason[:60]
    order = transfer.payment.order
    Customer.objects.select_for_update(no_key=True).get(pk=order.customer_id)  # for a gift card
    sources = [before for before, after in TRANSITIONS.items() if state in after]
    if not Transfer.objects.filter(pk=transfer.pk, state__in=sources).update(state=state):
        return
    transfer.state = state
    Refund.objects.filter(transfer=transfer).update(pending=state is not State.PAID)
    if transfer.refund and not transfer.refund.through_stripe:
        _end_wait(transfer.refund, paid=state is State.PAID)
    record(
        f"transfer.{state}",
        actor=SYSTEM,
        customer=order.customer_id,
        order=order.number,
        rule=reason,
        key=transfer.key,
        amount=transfer.amount,
    )
    if state in (State.FAILED, State.LOST):
        transfer_failed.send(Transfer, transfer=transfer, reason=reason)


def _end_wait(refund: Refund, *, paid: bool) -> None:
    """Pay a refund that does not go through Stripe, or leave it to staff."""
    if not paid:
        # Finishing their task would otherwise put all of it on the card, whatever is still owed.
        Refund.objects.filter(pk=refund.pk).update(method=None)
    elif refund.method:
        refund.method.refresh_from_db()
        refund.method.credit(refund.amount)
