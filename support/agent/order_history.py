"""Reads a customer's orders for a reader: the recent ones, older ones, and all their numbers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from orders.errors import Category, Refusal
from orders.order_list import Listing, name_of, sound_orders
from orders.order_numbers import OrderNumbers
from orders.records import Order
from support.agent.turn import Turn
from support.tools.gate import PARTIAL
from support.tools.reads import PAGE, get_order, list_order_numbers, list_orders

R = TypeVar("R")

MAX_OLDER = 8


def if_readable(read: Callable[[], R]) -> R | None:
    """Return None for a refusal, which a workflow that needs the records will meet again.

    An anomaly is raised, because it has to reach staff.
    """
    try:
        return read()
    except Refusal as refusal:
        if refusal.category is Category.ANOMALY and refusal.code != PARTIAL:
            raise
        return None


def read_order(turn: Turn, number: str) -> Order:
    recent = (order for order in read_recent(turn) if order.number == number)
    return next(recent, None) or turn.read(get_order, order=number)


def read_recent(turn: Turn) -> list[Order]:
    """Without any that failed a check."""
    return sound_orders(turn.read(list_orders))


def read_numbers(turn: Turn, recent: Listing) -> OrderNumbers:
    """Most customers' orders fit on one page, and then the store is asked nothing more."""
    names = {order.number: name_of(order) for order in recent}
    if len(recent) >= PAGE and list_order_numbers.name not in turn.policy.disabled_tools:
        for name in turn.read(list_order_numbers):
            names.setdefault(name.number, name)
    return OrderNumbers(names.values())


def read_older(turn: Turn, recent: Sequence[Order], numbers: Sequence[str]) -> list[Order]:
    """Those of these orders that are not among the recent ones. One that is missing is left out."""
    listed, older = {order.number for order in recent}, {}
    for number in [each for each in dict.fromkeys(numbers) if each not in listed][:MAX_OLDER]:
        try:
            order = turn.read(get_order, order=number)
        except Refusal as refusal:
            if refusal.code != "ORDER_NOT_FOUND":
                raise
        else:
            older[order.number] = order
    unlisted = (order for order in older.values() if order.number not in listed)
    return sorted(unlisted, key=lambda order: order.placed_at, reverse=True)
