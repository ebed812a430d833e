"""Works out how much of an order's money has been collected."""

from decimal import Decimal

from orders.money import ZERO
from orders.records import PaymentState
from orders.stores.shopify.shapes import Order, Transaction

AUTHORISATIONS = ("AUTHORIZATION", "EMV_AUTHORIZATION")
UNDECIDED = ("PENDING", "AWAITING_RESPONSE", "UNKNOWN")
LAPSED = {"VOIDED": PaymentState.VOIDED, "EXPIRED": PaymentState.EXPIRED}
SETTLED = ("PAID", "PARTIALLY_REFUNDED", "REFUNDED")


def payments_of(order: Order) -> list[Transaction]:
    """A payment's id in the record is its place here, from 1."""
    taken = (t for t in order.transactions if t.is_payment and "VOID" not in _sequels(order, t))
    return sorted(taken, key=lambda each: each.age)


def amount_held(order: Order) -> Decimal:
    """One that was captured in part counts for nothing: most gateways let go of the rest."""
    if order.cancelled_at or order.display_financial_status in (*LAPSED, *SETTLED):
        return ZERO
    holds = (t for t in order.transactions if t.kind in AUTHORISATIONS and t.status == "SUCCESS")
    return sum((each.amount_set.amount for each in holds if not _sequels(order, each)), ZERO)


def is_being_collected(order: Order) -> bool:
    """Whether a gateway has yet to say if it got the money."""
    return any(not each.manual_payment_gateway for each in _undecided(order))


def payment_state(order: Order) -> PaymentState | None:
    shown = order.display_financial_status
    if payments_of(order):
        return PaymentState.PART_PAID if shown == "PARTIALLY_PAID" or amount_held(order) else None
    if shown in LAPSED:
        return LAPSED[shown]
    if amount_held(order):
        return PaymentState.AUTHORISED
    if any(each.kind == "VOID" and each.status == "SUCCESS" for each in order.transactions):
        return PaymentState.VOIDED
    waiting = (shown == "PENDING" or _undecided(order)) and not order.cancelled_at
    return PaymentState.PENDING if waiting else None


def _undecided(order: Order) -> list[Transaction]:
    if order.display_financial_status in (*LAPSED, *SETTLED):
        return []
    tries = (
        each for each in order.transactions if each.kind in (*AUTHORISATIONS, "SALE", "CAPTURE")
    )
    return [each for each in tries if each.status in UNDECIDED and not _sequels(order, each)]


def _sequels(order: Order, first: Transaction) -> set[str]:
    """The kinds of the transactions that followed from this one, and succeeded."""
    return {
        each.kind
        for each in order.transactions
        if each.status == "SUCCESS"
        and each.parent_transaction
        and each.parent_transaction.id == first.id
    }
