"""Finds money that Stripe has sent back and the order does not show: a refund by hand, or a dispute."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from orders.deadlines import DEFAULT_SECONDS, within
from orders.errors import Refusal
from orders.models import Order, Transfer
from orders.money import ZERO
from orders.payments.client import KEY, minor_units, sdk
from orders.payments.refusals import explain, refusal_in
from orders.records import Provider

REFUNDED_ELSEWHERE, DISPUTED = "refunded_elsewhere", "charge_disputed"
REFERENCES = ("pi_", "ch_", "py_")
UNSENT = (Transfer.State.FAILED, Transfer.State.LOST)
NOTHING_TAKEN = ("won", "warning_closed")  # the ends of a dispute that leave the shop its money


def stripe_references(order: Order) -> list[str]:
    """The order's payments that Stripe can be asked about."""
    if not settings.STRIPE_KEY:
        return []
    payments = order.payments.filter(provider=Provider.STRIPE, amount__gt=0)
    references = payments.values_list("reference", flat=True)
    return [each for each in dict.fromkeys(references) if each.startswith(REFERENCES)]


def source_of(reference: str) -> Any:
    return {"payment_intent" if reference.startswith("pi_") else "charge": reference}


def key_of(refund: Any) -> str:
    return str((refund.to_dict().get("metadata") or {}).get(KEY, ""))


@within(DEFAULT_SECONDS)  # for all its pages
def list_refunds(reference: str) -> list[Any]:
    return list(sdk().v1.refunds.list(source_of(reference) | {"limit": 100}).auto_paging_iter())


def find_paid_elsewhere(order: Order, listed: Mapping[str, list[Any]]) -> str:
    """Name the way that money has gone back unseen, if any has. It may be for the same thing.

    `listed` has the refunds of a payment that Stripe is about to refund. Stripe itself refuses
    that if the payment is disputed.
    """
    others = [each for each in stripe_references(order) if each not in listed]
    theirs = [
        each for refunds in [*listed.values(), *map(list_refunds, others)] for each in refunds
    ]
    ours = set(Transfer.objects.filter(payment__order=order).values_list("key", flat=True))
    live = (each for each in theirs if each.status not in ("failed", "canceled"))
    if not _are_explained(order, [each for each in live if key_of(each) not in ours]):
        return REFUNDED_ELSEWHERE
    return DISPUTED if any(map(_is_disputed, others)) else ""


def require_nothing_paid_elsewhere(order: Order) -> None:
    """Refuse to send goods for an order whose money may have gone back. Hold no lock."""
    if not stripe_references(order):
        return
    from stripe import StripeError

    try:
        reason = find_paid_elsewhere(order, {})
    except StripeError as error:
        message = _("Stripe could not be asked whether this order was refunded. Try again later.")
        if refused := refusal_in(error):
            message = f"Stripe refused to say whether this order was refunded. {explain(refused)}"
        raise Refusal("PAYMENT_UNSETTLED", message) from error
    if reason:
        message = _(
            "Stripe shows a dispute, or a refund that order %(order)s does not. Cancel the "
            "exchange, or import the order with what was refunded."
        )
        raise Refusal("ALREADY_COMPENSATED", message % {"order": order.number})


def _are_explained(order: Order, refunds: list[Any]) -> bool:
    """Only the shop's word explains one. What staff paid by hand may not have gone through Stripe."""
    if not refunds:
        return True
    reported = list(order.refunds.filter(at=None))
    by_hand = order.refunds.filter(pending=False, transfer__state__in=UNSENT)
    confirmed = min(sum((refund.amount for refund in by_hand), ZERO), order.refunds_matched)
    total = sum((refund.amount for refund in reported), confirmed)
    # What the shop reported may have gone another way, so it cannot explain one made since.
    last = max((each.reported_at for each in reported if each.reported_at), default=None)
    newest = max(each.to_dict().get("created", 0) for each in refunds)
    if last and not confirmed and newest > last.timestamp():
        return False
    return bool(sum(each.amount for each in refunds) <= minor_units(total, order.currency))


def _is_disputed(reference: str) -> bool:
    if reference.startswith("pi_"):
        intent = sdk().v1.payment_intents.retrieve(reference, {"expand": ["latest_charge"]})
        charge = intent.to_dict().get("latest_charge") or {}
    else:
        charge = sdk().v1.charges.retrieve(reference).to_dict()
    if not charge.get("disputed"):
        return False
    disputes = sdk().v1.disputes.list(source_of(reference)).data
    return not disputes or any(each.status not in NOTHING_TAKEN for each in disputes)
