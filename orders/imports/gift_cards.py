"""Merges a shop's figure for a gift card with what was spent and credited here."""

from decimal import Decimal

from orders.conflicts.models import Conflict
from orders.conflicts.reports import raise_conflict, withdraw_conflicts
from orders.imports.store_file import MethodEntry
from orders.models import PaymentMethod
from orders.money import ZERO

Kind = Conflict.Kind
REMEMBERED = 20  # of the shop's figures


def merge_balance(card: PaymentMethod, entry: MethodEntry) -> None:
    """Bring a saved card up to date. The caller holds its customer's lock."""
    ours, last, given = card.balance, card.imported_balance, entry.balance
    if ours is None or given is None:
        return
    plain = entry.spent_here is not None or entry.credited_here is not None
    if plain:
        balance = other = given + _count_uncounted(card, entry)
    elif last is None or given == last:
        balance = other = ours
    else:
        # The figure may or may not count what has moved here since the last one.
        uncounted = given + ours - last
        balance, other = (given, uncounted) if given == ours else (uncounted, given)
    moved = f"{card.spent_here}/{card.credited_here}"
    # A top-up cannot be told from an old file, if it comes to a figure that was given before.
    if balance > ours and given != last and str(given) in card.earlier_balances:
        fact = f"{last}/{given}/{moved}"
        raise_conflict(Kind.EARLIER_BALANCE, card, fact, reported=given, amount=balance - ours)
        return
    earlier = card.conflict_set.filter(kind=Kind.EARLIER_BALANCE)
    if (balance, given) == (ours, last):
        if card.earlier_balances:
            withdraw_conflicts(earlier.filter(open=False))
        return
    # This figure answers the open questions, or is asked about in their place.
    withdraw_conflicts(earlier | card.conflict_set.filter(kind=Kind.UNCLEAR_BALANCE, open=True))
    card.balance, card.imported_balance = max(balance, ZERO), given
    card.earlier_balances = [*card.earlier_balances, str(last)][-REMEMBERED:]
    card.save(update_fields=["balance", "imported_balance", "earlier_balances"])
    if other != balance:
        # Once is enough for the same movements, unless this figure would empty the card.
        fact, doubt = f"{moved}/{given == ours}/{min(balance, ZERO)}", other - card.balance
        raise_conflict(Kind.UNCLEAR_BALANCE, card, fact, reported=given, amount=doubt)
    elif balance < 0:
        raise_conflict(Kind.OVERSPENT, card, f"{given}/{moved}", amount=-balance)


def _count_uncounted(card: PaymentMethod, entry: MethodEntry) -> Decimal:
    """What has moved here that the shop's balance does not count yet."""
    spent, credited = entry.spent_here or ZERO, entry.credited_here or ZERO
    if spent > card.spent_here or credited > card.credited_here:  # a restore has forgotten some
        card.spent_here = max(card.spent_here, spent)
        card.credited_here = max(card.credited_here, credited)
        card.save(update_fields=["spent_here", "credited_here"])
    return (card.credited_here - credited) - (card.spent_here - spent)
