"""Adds up what has moved on an order, so that nothing passes a limit in pieces."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from orders.money import ZERO
from orders.records import ReturnStatus
from orders.writes import Quote
from support.models import Action, Status
from support.models.action import RESERVING

COUNTED = [Status.APPROVED, *RESERVING]


def actions_on(order: str) -> Iterable[Action]:
    """The order's actions that have taken effect, or have been approved to."""
    return Action.objects.filter(order=order, status__in=COUNTED) if order else ()


def total_at_stake(quote: Quote, earlier: Iterable[Action], at: datetime | None = None) -> Decimal:
    """The quote's amount and all that has gone the same way before, in the shop's currency.

    `at` is when it was quoted, if that was not just now.
    """
    if quote.refunded == quote.charged:
        return quote.in_shop_currency(quote.amount)
    given = taken = moved = unseen = ZERO
    for action in earlier:
        if (status := _return_of(action, quote)) is ReturnStatus.CANCELLED:
            continue
        other = action.quoted
        both_ways = min(other.refunded, other.charged)  # a payment that moved to another method
        given, taken = given + other.refunded - both_ways, taken + other.charged - both_ways
        began_later = action.started_at is None or (at is not None and action.started_at > at)
        if began_later or status is ReturnStatus.REQUESTED:
            unseen += other.refunded - both_ways
        else:
            moved += both_ways
    # The order itself also shows what was refunded outside Counterhand.
    given = max(given, quote.earlier.refunded - moved + unseen)
    before = given if quote.refunded > quote.charged else taken
    return quote.in_shop_currency(quote.amount + before)


def claimed_elsewhere(quote: Quote, earlier: Iterable[Action]) -> bool:
    """Whether units of the quote's lines were refunded or sent back, and not through Counterhand."""
    if not (quote.items and quote.earlier.claimed):
        return False
    lines = {item.line for item in quote.items}
    claims = (each for each in earlier if _return_of(each, quote) is not ReturnStatus.CANCELLED)
    items = (item for each in claims if not each.quoted.totals for item in each.quoted.items)
    return quote.earlier.claimed > sum(item.quantity for item in items if item.line in lines)


def _return_of(action: Action, quote: Quote) -> ReturnStatus | None:
    return quote.earlier.returns.get((action.receipt or {}).get("return_code", ""))
