"""Tells a message's numbers apart: amounts, quantities and positions."""

import re
from decimal import Decimal

from price_parser import Price

from orders.order_numbers import HAN
from support.agent import words

# Without ASCII, Chinese characters count as letters, and "订单1002" has no word boundary.
FLAGS = re.I | re.ASCII

VALUES: dict[str, int] = words.table("numbers.values")
SCALES: dict[str, int] = words.table("numbers.scales")
SHORTENING_SCALES = words.listed("numbers.shortening_scales")
SPACED_WORDS = [word for word in (*VALUES, *SCALES) if not re.match(f"[{HAN}]", word)]
WORD = f"(?:{'|'.join(sorted(SPACED_WORDS, key=len, reverse=True))})"
NUMBER = words.fill(
    r"(?P<n>(?<![\w.,#])\d{1,9}(?:,\d{3}){0,2}(?:[.,]\d{1,2})?(?!\d)(?:k\b)?|{numbers.spelt})",
    WORD=WORD,
)
MEASURE = words.fill(r"\s?(?:{numbers.measure_after}|%)")
COUNTER = words.fill(r"\s?{quantities.counter_after}")
GRAMMAR = {"NUMBER": NUMBER, "MEASURE": MEASURE, "COUNTER": COUNTER}


def _compile(template: str) -> re.Pattern[str]:
    return re.compile(words.fill(template, **GRAMMAR), FLAGS)


def _compile_each(name: str) -> list[re.Pattern[str]]:
    return [re.compile(each, FLAGS) for each in words.listed(name, **GRAMMAR)]


AMOUNTS = [
    *_compile_each("amounts.part_refunds"),
    _compile(r"(?:[$£€¥₹]|{amounts.currency_before})\s?{NUMBER}"),
    _compile(r"{NUMBER}\s?(?:[$£€]|{amounts.currency_after})"),
    _compile(r"(?<![\w.])(?P<n>\d{1,7}(?:,\d{3})?\.\d\d)(?![\w]|\.\d)"),
    _compile(
        r"{amounts.limit_before}{NUMBER}(?!{MEASURE}|{COUNTER}|\w|{numbers.unfinished_after})"
    ),
    *_compile_each("amounts.phrases"),
]
ASIDE_BEFORE = _compile(r"{amounts.aside_before}\s*$")
CEILING_BEFORE = _compile(r"{amounts.ceiling_before}\s*$")
QUANTITIES = [
    _compile(words.not_after("quantities.other_before") + "{NUMBER}{COUNTER}"),
    *_compile_each("quantities.phrases"),
]
ARRIVED = [_compile("{quantities.arrived_before}{NUMBER}"), *_compile_each("quantities.arrived")]
ORDERED = _compile("{quantities.ordered_before}{NUMBER}")
ANY_NUMBER = _compile(words.not_after("quantities.size_before") + r"{NUMBER}(?!{MEASURE}|\w)")
TARGET = _compile(r"{quantities.target_before}{NUMBER}(?!{MEASURE}|\w)")
COUPLE = _compile("{quantities.couple}")

ORDINALS: dict[str, int] = words.table("positions.ordinals")
POSITION = _compile("{positions.place}")
SEVERAL_POSITIONS = _compile("{positions.several}")


def take_amount(text: str) -> tuple[Decimal | None, str]:
    """The amount, and the text without any amount in it."""
    found = []
    for pattern in AMOUNTS:
        found += [
            value_of(match["n"])
            for match in pattern.finditer(text)
            if not _is_an_aside(text[max(match.start() - 50, 0) : match.start()])
        ]
        text = pattern.sub(" ~ ", text)
    return next((amount for amount in found if amount < 10**10), None), text


def _is_an_aside(before: str) -> bool:
    return bool(ASIDE_BEFORE.search(before)) and not CEILING_BEFORE.search(before)


def find_quantity(text: str, *, expected: bool) -> int | None:
    if arrived := next(filter(None, (each.search(text) for each in ARRIVED)), None):
        ordered = ORDERED.search(text)
        short = value_of(ordered["n"]) - value_of(arrived["n"]) if ordered else 0
        return int(short) if 0 < short <= 100_000 else None
    patterns = [TARGET, *QUANTITIES, ANY_NUMBER] if expected else QUANTITIES
    for pattern in patterns:
        if (match := pattern.search(text)) and (value := value_of(match["n"])) % 1 == 0:
            return int(value) if value <= 100_000 else None
    return 2 if COUPLE.search(text) else None


def find_position(text: str) -> int | None:
    if not (match := POSITION.search(text)) or SEVERAL_POSITIONS.search(text):
        return None
    word = next(filter(None, match.groups()), "").lower()
    if not word:
        return -1
    return ORDINALS.get(word) or int(value_of(word[0]))


def value_of(number: str) -> Decimal:
    number = number.lower()
    if number[0] in "0123456789":
        return (Price.fromstring(number).amount or Decimal(0)) * (1000 if "k" in number else 1)
    parts = re.findall(rf"{WORD}|[^ -~]", number)
    total = pending = 0
    for part in parts:
        if part in VALUES:
            pending += VALUES[part]
        elif total < SCALES[part]:
            total, pending = (total + pending or 1) * SCALES[part], 0
        else:
            total, pending = total + (pending or 1) * SCALES[part], 0
    if len(parts) > 2 and parts[-2] in SHORTENING_SCALES:
        pending *= SCALES[parts[-2]] // 10  # 一百五 is 150
    return Decimal(total + pending)
