"""Asks Shopify what units are worth, and which payments their money goes back to."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from orders.faults import anomaly, false_empty
from orders.money import ZERO, round_money
from orders.stores.shopify import shapes
from orders.stores.shopify.api import ask
from orders.stores.shopify.purchases import Purchase
from orders.stores.shopify.records import payment_behind
from orders.writes import Item, Movement


class SuggestedLine(shapes.Shape):
    line_item: shapes.Node
    quantity: shapes.Count
    subtotal_set: shapes.Amount
    total_tax_set: shapes.Amount


class SuggestedTransaction(shapes.Shape):
    parent_transaction: shapes.Node | None
    amount_set: shapes.Amount


class Suggestion(shapes.Shape):
    amount_set: shapes.Amount
    refund_line_items: list[SuggestedLine]
    suggested_transactions: list[SuggestedTransaction]


class Suggested(shapes.Shape):
    suggested_refund: Suggestion | None


@dataclass(frozen=True)
class Price:
    items: list[Item]
    sources: list[tuple[Movement, str]]  # each with the transaction that Shopify would refund

    @property
    def total(self) -> Decimal:
        return sum((movement.amount for movement, _parent in self.sources), ZERO)

    def draw(self, amount: Decimal) -> list[tuple[Movement, str]]:
        drawn = []
        for movement, parent in self.sources:
            if part := min(amount, movement.amount):
                drawn.append((movement.model_copy(update={"amount": part}), parent))
                amount -= part
        return drawn


def line_inputs(purchase: Purchase, items: list[Item]) -> list[dict[str, object]]:
    units: Counter[str] = Counter()
    for item in items:
        units[purchase.portions[item.line or 0].item.id] += item.quantity
    return [
        {"lineItemId": id, "quantity": n, "restockType": "NO_RESTOCK"} for id, n in units.items()
    ]


def ask_price(
    purchase: Purchase, items: list[Item], *, shipping: bool = False, everything: bool = False
) -> Price:
    answer = ask(
        "SuggestRefund",
        shapes.OfOrder[Suggested],
        order=purchase.theirs.id,
        lines=None if everything else line_inputs(purchase, items),
        shipping=shipping or everything,  # a "full" suggestion is only of all the line items
        everything=everything,
    )
    if not answer.order or not (suggestion := answer.order.suggested_refund):
        raise false_empty("SuggestRefund")
    price = Price(
        [_revalue(purchase, item, suggestion) for item in items], _sources(purchase, suggestion)
    )
    if price.total > suggestion.amount_set.amount:
        raise anomaly("refund_above_its_items", "Shopify would pay back more than it says is due.")
    return price


def _revalue(purchase: Purchase, item: Item, suggestion: Suggestion) -> Item:
    id = purchase.portions[item.line or 0].item.id
    lines = [line for line in suggestion.refund_line_items if line.line_item.id == id]
    if not (units := sum(line.quantity for line in lines)):
        raise anomaly("item_without_a_price", "Shopify's suggested refund leaves an item out.")
    worth = sum((line.subtotal_set.amount for line in lines), ZERO)
    if not purchase.theirs.taxes_included:
        worth += sum(line.total_tax_set.amount for line in lines)
    value = round_money(worth * item.quantity / units, purchase.order.currency)
    return item.model_copy(update={"value": value})


def _sources(purchase: Purchase, suggestion: Suggestion) -> list[tuple[Movement, str]]:
    order, sources = purchase.order, []
    for each in suggestion.suggested_transactions if order.payments else ():
        parent, amount = each.parent_transaction, each.amount_set.amount
        if not amount:
            continue
        if not parent or not (number := payment_behind(purchase.theirs, parent)):
            raise anomaly("refund_without_a_payment", "Shopify would refund an unknown payment.")
        payment = order.payments[number - 1]
        movement = Movement(
            amount=amount,
            label=payment.label,
            method=None,
            payment=number,
            by_staff=not payment.automatic,
        )
        sources.append((movement, parent.id))
    return sources
