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

T = TypeVar("T")

CHEAP = r"cheap(?:est|er)|(?:least|less) expensive|lowest[ -]price[d]?|最?便宜"
DEAR = r"(?<!least )(?<!less )(?:(?:most|more) )?expensive|pric(?:iest|ier)|dear(?:est|er)|最?贵"
BY_PRICE = re.compile(rf"(?:\b(?:the|my|your) |^|(?=最))(?:(?P<low>{CHEAP})|{DEAR})", FLAGS)
OF_AN_ORDER = re.compile(r" (?:order|purchase)\b|的?订?单", FLAGS)
ITEM_COUNT = re.compile(
    rf"(?:\b(?:with|has|had|of|containing) |^)(?:just |only )?{NUMBER} (?:items?|things?|products?)\b",
    FLAGS,
)
SENT_TO = re.compile(
    r"\b(?:one|order)(?: (?:that|which|was|is|i|had|being|got|that'?s))* "
    r"(?:sent|shipped|delivered|going|went|addressed|headed|heading) to "
    r"(?!(?:the|my|an?|me|be)\b|\d)(?P<place>(?:(?! to )[^,.;?!])+)"
    r"|\b(?:the|my) (?P<label>\w+(?: \w+)?) (?:order|one)\b",
    FLAGS,
)
STATES = {
    OrderStatus.PAID: r"pending|unshipped|(?:has ?n[o']?t|not)(?: yet| been)* shipped",
    OrderStatus.SHIPPED: r"in transit|on (?:its|the) way",
    OrderStatus.DELIVERED: r"delivered(?! to)|(?:already )?(?:arrived|came)$",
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
