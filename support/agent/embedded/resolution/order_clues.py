"""Finds the numbers and dates in a request that nothing else explains. Each may mean an order."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil import parser
from django.utils import timezone

from orders.order_numbers import OrderName, OrderNumbers, main_digits, runs_of
from orders.records import Order
from support.agent import words
from support.agent.embedded import references
from support.agent.embedded.numbers import FLAGS, WORD
from support.agent.embedded.situation import Situation
from support.agent.embedded.values import ON_AN_ORDER, without_values
from support.agent.utterances import Utterance

WEEKDAY = words.pattern("dates.weekdays")
DATE = re.compile(
    words.fill(
        r"(?<![\w/.$£€-])(?:{YEAR}[-/.]{DAY}[-/.]{DAY}|{DAY}[-/.]{DAY}[-/.](?:{YEAR}|\d\d)"
        r"|{DAY}/{DAY}|{dates.written})(?![\w/])|{dates.unspaced}",
        DAY=references.DAY,
        YEAR=references.YEAR,
        WORD=WORD,
    ),
    FLAGS,
)
DAYS_AGO: dict[str, int] = words.table("dates.days_ago")
DATE_FILLER = re.compile(words.pattern("dates.filler"))
MONTH_AFTER = re.compile(words.pattern("dates.month_after"))
PLACED_BEFORE = re.compile(words.fill("{orders.placed_before}$"), FLAGS)
PLACED_AFTER = re.compile(words.pattern("orders.placed_after"), FLAGS)
DEADLINE_BEFORE = re.compile(words.fill("{dates.deadline_before}$"), FLAGS)
ENDING_BEFORE = re.compile(words.fill(r"{orders.ending_before}\W{0,4}$"), FLAGS)
OWNER_BEFORE = re.compile(words.fill(r"{orders.other_ending_before}\W{0,3}$"), FLAGS)
NUMBERED_BEFORE = re.compile(words.fill(r"{orders.short_number_before}\W{0,3}$"), FLAGS)
RULES_OUT = re.compile(words.fill("{negation.ruled_out_before}[^,.;，。]*$"), FLAGS)


class Clue(NamedTuple):
    orders: list[str]  # the numbers of those that it is known to describe
    is_ending: bool = False  # it can be nothing but an order's number


def find_clues(utterance: Utterance, orders: Sequence[Order]) -> list[Clue]:
    if utterance.picks or utterance.step not in (None, "order", "confirm"):
        return []
    situation = Situation().with_orders(orders, OrderNumbers(map(OrderName.of, orders)))
    if own := list(_read(utterance.text, utterance, orders, situation)):
        return own
    # The rest of the message may be another request's, so it raises a doubt and settles nothing.
    # Nor does `item`, which can hold the words of an earlier message that was not understood.
    return [
        Clue([])
        for _clue in _read(f"{utterance.said}. {utterance.item}", utterance, orders, situation)
    ]


def _read(
    text: str, utterance: Utterance, orders: Sequence[Order], situation: Situation
) -> Iterator[Clue]:
    text = unicodedata.normalize("NFKC", references.hide_links(text)).replace("’", "'")
    if utterance.intent == "shipping_address":
        text = ON_AN_ORDER.sub("", text)
    for found in DATE.finditer(text):
        before, after = text[: found.start()][-60:], text[found.end() :]
        if DEADLINE_BEFORE.search(before) or found[0].casefold() in situation.terms:
            continue
        placed = (
            utterance.step == "order" or PLACED_BEFORE.search(before) or PLACED_AFTER.match(after)
        )
        meant = orders if placed and not RULES_OUT.search(before) else ()
        yield Clue([o.number for o in meant if _is_on(found[0], timezone.localdate(o.placed_at))])
    text = without_values(DATE.sub(" ~ ", text))
    for found in references.TOKEN.finditer(text):
        code, before, after = found[0], text[: found.start()][-60:], text[found.end() :]
        if not any(map(str.isdigit, code)):
            continue
        if ending := ENDING_BEFORE.search(before):
            if not OWNER_BEFORE.search(before[: ending.start()]):
                meant = () if RULES_OUT.search(before) else orders
                yield Clue([o.number for o in meant if _ends_in(o.number, code)], is_ending=True)
        elif not _is_explained(code, before, after, utterance, situation):
            yield Clue([])


def _is_explained(
    code: str, before: str, after: str, utterance: Utterance, situation: Situation
) -> bool:
    digits = sum(map(str.isdigit, code))
    if code.upper() in (str(utterance.quantity), str(utterance.amount), utterance.coupon):
        return True
    if utterance.address and set(runs_of(code)) <= set(runs_of(str(utterance.address))):
        return True
    if digits < 3 and not NUMBERED_BEFORE.search(before):
        return not (code.isdecimal() and digits == 2 and references.ASKED_ABOUT.search(before))
    return bool(
        code in utterance.wanted
        or situation.numbers.match(code)  # `check_references` has weighed a whole number
        or references.is_something_else(code, before, after, situation)
    )


def _ends_in(number: str, code: str) -> bool:
    runs, end = runs_of(number), "".join(runs_of(code))
    return any(each.endswith(end) for each in ("".join(runs), *main_digits(runs)[-1:]))


def _is_on(said: str, day: date) -> bool:
    """A vague date, such as "last week", is no order's. "3/4" can be either way round."""
    said, age = said.lower(), timezone.localdate() - day
    if (days := DAYS_AGO.get(said)) is not None:
        return age.days == days
    if re.fullmatch(WEEKDAY, said):
        return age <= timedelta(7) and parser.parserinfo().weekday(said) == day.weekday()
    said = MONTH_AFTER.sub("/", DATE_FILLER.sub("", said))
    default = datetime.combine(day, time())
    ways = (False,) if re.match(references.YEAR, said) else (False, True)
    try:
        # What was left unsaid is taken from the order's own date.
        return any(parser.parse(said, default=default, dayfirst=w).date() == day for w in ways)
    except (parser.ParserError, OverflowError):
        return False
