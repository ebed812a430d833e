"""A customer's orders as a list. A bad one is withheld, and does not take the others with it."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, ValidationError

from orders.errors import Refusal
from orders.order_numbers import OrderName
from orders.records import Goods, Order
from orders.rules.consistency import require_sound


class WithheldOrder(OrderName):
    """Stands for an order that failed a check. It holds only enough to tell when it is meant."""

    needs_staff: bool = True
    goods: list[Goods] = Field([], exclude=True, repr=False)
    error: Any = Field(exclude=True, repr=False)  # what the check raised


Listing = list[Order | WithheldOrder]


def sound_orders(listing: Iterable[Order | WithheldOrder]) -> list[Order]:
    return [each for each in listing if isinstance(each, Order)]


def name_of(order: Order | WithheldOrder) -> OrderName:
    if isinstance(order, Order):
        return OrderName.of(order)
    return OrderName(number=order.number, aliases=order.aliases)


def withhold_malformed(sent: object, owner: str, error: ValidationError) -> WithheldOrder:
    """Raises the error unless what was sent at least has a number, and this owner."""
    match sent:
        case {"number": str(number), "customer": customer} if customer == owner:
            return WithheldOrder(number=number[:200], error=error)
    raise error


def check_listing(listed: list[object], owner: str) -> Listing:
    """Someone else's order, or a list with no sound one, means that the store itself is at fault."""
    checked = [_check(each, owner) for each in listed]
    withheld = [each for each in checked if isinstance(each, WithheldOrder)]
    if withheld and len(withheld) == len(checked):
        raise withheld[0].error
    return checked


def _check(sent: object, owner: str) -> Order | WithheldOrder:
    if isinstance(sent, WithheldOrder):
        return sent
    try:
        order = Order.model_validate(sent)
    except ValidationError as error:
        return withhold_malformed(sent, owner, error)
    try:
        require_sound(order, owner=owner)
    except Refusal as refusal:
        if order.customer != owner:
            raise
        return WithheldOrder(**dict(name_of(order)), goods=[*order.lines], error=refusal)
    return order
