"""Resolves an address that the customer points at and does not type: "the one on my account"."""

import re

from orders.order_numbers import OrderName, OrderNumbers
from orders.records import Address
from support.agent.embedded.addresses import take_address
from support.agent.embedded.matching import named_goods
from support.agent.embedded.resolution.descriptions import is_at
from support.agent.embedded.values import ON_AN_ORDER
from support.agent.order_history import read_recent
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import fill, pattern
from support.tools.reads import get_account, list_orders
from support.workflows.addresses import addresses_on_file
from support.workflows.order_status import is_open

ON_THE_ACCOUNT = re.compile(pattern("saved_addresses.use_default"), re.I)
BY_PLACE = re.compile(
    fill(
        "{saved_addresses.place_before}(?P<place>[^,.;?!]{0,30}{saved_addresses.noun}"
        "(?:(?!{addresses.destination})[^,.;?!])*)"
    ),
    re.I,
)
ONE_ORDER = re.compile(pattern("saved_addresses.one_order"), re.I)
PLACES = re.compile(pattern("saved_addresses.places"), re.I)
ORDER = re.compile(fill(r"\b{orders.noun}"), re.I)


def without_where_to(text: str) -> str:
    """Leave out the address that they point at, because it is not what is to change."""
    return BY_PLACE.sub("", ON_AN_ORDER.sub("", text))


def speaks_of_an_order(turn: Turn, text: str) -> bool:
    """Whether a new address comes with words for an order, or for goods that are still to come."""
    said = without_where_to(take_address(text)[1])
    lines = [line for order in read_recent(turn) if is_open(order) for line in order.lines]
    return bool(ONE_ORDER.search(said) or (lines and named_goods(lines, PLACES.sub("", said))))


def saved_address(turn: Turn) -> Address | None:
    """Return None if they typed one since, or if their words fit several."""
    for each in reversed(turn.task.utterances):
        if each.address:
            return None
        if len(meant := _meant(turn, each)) == 1:
            return meant[0]
    return None


def _meant(turn: Turn, said: Utterance) -> list[Address]:
    text, asked = said.text, said.step == "address"
    source, target = ON_AN_ORDER.search(text), BY_PLACE.search(text)
    if not (source or target or asked):
        return []
    words = source["order"] if source else target["place"] if target else text
    default = turn.read(get_account).address
    if turn.task.workflow != "account" and ON_THE_ACCOUNT.search(words):
        return [default] if default else []
    orders = read_recent(turn) if list_orders.name in turn.tools else []
    numbers = OrderNumbers(map(OrderName.of, orders))
    named = [number for code in re.findall(r"\S*\d\S*", words) for number in numbers.match(code)]
    if named:
        return [order.address for order in orders if order.number in named and order.address]
    own = next((o.address for o in orders if o.number == turn.picked("order")), None)
    others = addresses_on_file(turn, but=default if turn.task.workflow == "account" else own)
    if re.search(r"\d", words):
        return []  # part of an address that they typed
    if there := [each for each in others if is_at(each, words)]:
        return there
    on_orders = [each for each in others if any(each == order.address for order in orders)]
    return on_orders if ORDER.search(words) and (source or asked) else []
