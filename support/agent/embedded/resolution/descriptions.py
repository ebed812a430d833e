"""Picks orders and goods by what is said of them: "the one with five items", "the cheapest"."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TypeVar

from orders.countries import country_code, plain_name
from orders.records import Address, Order, OrderStatus
from support.agent.embedded.addresses import REGIONS
from support.agent.embedded.numbers import FLAGS, NUMBER, value_of
from support.agent.turn import Option
from support.agent.utterances import Utterance
from support.agent.words import fill, pattern

T = TypeVar("T")

BY_PRICE = re.compile(
    fill("(?:{prices.rank_before}|^)(?:(?P<low>{prices.low})|{prices.high})"), FLAGS
)
OF_AN_ORDER = re.compile(pattern("orders.price_after"), FLAGS)
ITEM_COUNT = re.compile(
    fill("{orders.item_count_before}{NUMBER}{orders.item_count_after}", NUMBER=NUMBER), FLAGS
)
SENT_TO = re.compile(
    fill(
        r"{orders.sent_to_before}(?!\d)(?P<place>(?:(?!{addresses.destination})[^,.;?!])+)"
        r"|{orders.place_before}(?P<label>\w+(?: \w+)?){orders.place_after}"
    ),
    FLAGS,
)
STATES = {
    OrderStatus.PAID: pattern("statuses.unshipped"),
    OrderStatus.SHIPPED: pattern("statuses.shipped"),
    OrderStatus.DELIVERED: pattern("statuses.delivered"),
}


def by_price(text: str, among: Sequence[T], price: Callable[[T], Decimal]) -> list[T]:
    """Return the cheapest or the dearest, with any that tie. Empty if the text asks for neither."""
    said = BY_PRICE.search(text)
    if not said or not among:
        return []
    end = (min if said["low"] else max)(map(price, among))
    return [each for each in among if price(each) == end]


def is_price_of_an_order(text: str) -> bool:
    return any(OF_AN_ORDER.match(text, said.end()) for said in BY_PRICE.finditer(text))


def describes_an_order(text: str) -> bool:
    return bool(ITEM_COUNT.search(text)) or any(each["place"] for each in SENT_TO.finditer(text))


def described_orders(options: Sequence[Option[Order]], said: Utterance) -> list[Option[Order]]:
    """Return those that fit every description in the words. Empty if there is none."""
    text, asked = said.text, said.step == "order"
    fitting: list[list[Option[Order]]] = []
    if count := ITEM_COUNT.search(text):
        fitting.append([o for o in options if value_of(count["n"]) in _sizes(o.value)])
    places = [each["place"] or each["label"] for each in SENT_TO.finditer(text)]
    for place in [text] if asked else places:
        if there := [o for o in options if o.value.address and is_at(o.value.address, place)]:
            fitting.append(there)
    for status, words in STATES.items():
        if asked and re.search(words, text, FLAGS):
            fitting.append([o for o in options if o.value.status is status])
            break
    left = [o for o in options if all(o in each for each in fitting)]
    if (asked or is_price_of_an_order(text)) and (ends := by_price(text, left, _total)):
        return ends
    return left if fitting else []


def is_at(address: Address, text: str) -> bool:
    """Whether the text names the address's street, town, region or country."""
    words = re.findall(r"\w+", text)
    phrases = [" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words))]
    # In lower case, "in", "or" and "us" are only words.
    phrases = [each for each in phrases if len(each) > 3 or each.isupper()]
    street = re.sub(r"^\d+\w? ", "", address.line1)
    names = {plain_name(each) for each in (street, address.city, address.region, address.postcode)}
    return any(
        plain_name(each) in names - {""}
        or REGIONS.get(each.lower()) == address.region
        or "" != country_code(each) == country_code(address.country)
        for each in phrases
    )


def _sizes(order: Order) -> tuple[int, int]:
    return len(order.lines), sum(line.quantity for line in order.lines)


def _total(option: Option[Order]) -> Decimal:
    return option.value.total
