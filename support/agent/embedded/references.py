"""Decides which of a request's codes and numbers refer to an order."""

import re

from django.utils import timezone

from orders.order_numbers import HAN, runs_of
from support.agent import words
from support.agent.embedded.numbers import FLAGS, MEASURE
from support.agent.embedded.situation import Situation

CHARACTER = rf"[^\W_{HAN}]"
TOKEN = re.compile(rf"{CHARACTER}+(?:[-–_/.:+~|\\]{CHARACTER}+)*")
LINK = re.compile(r"[\w.+-]{1,64}@[\w.-]+|(?:https?://|www\.)\S+", FLAGS)
GLUED = re.compile(words.pattern("references.glued"), FLAGS)
CALLED_A_NUMBER = re.compile(words.fill(r"{references.number_before}\W{0,3}$"), FLAGS)
CALLED_AN_ORDER = re.compile(words.fill(r"{references.order_before}$"), FLAGS)
OTHER_BEFORE = re.compile(words.fill(r"{references.other_before}\W{0,3}$"), FLAGS)
PLACE_BEFORE = re.compile(words.fill(r"{references.place_before}$"), FLAGS)
UK_POSTCODE = re.compile(r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}\b|[a-z]\d[a-z] ?\d[a-z]\d\b", FLAGS)
MONTH = words.pattern("dates.months")
DAY, YEAR = words.fill(r"(?:[0-2]?\d|3[01]){dates.day_after}?"), r"(?:19|20)\d\d"
HALF_DAY = words.pattern("dates.clock_after")
DATE = re.compile(
    rf"{DAY}[-/.]{DAY}(?:[-/.](?:{YEAR}|\d\d))?|{YEAR}[-/.]{DAY}[-/.]{DAY}|{DAY}[-/]{YEAR}"
    rf"|(?:{DAY}[-/.]?{MONTH}|{MONTH}[-/.]?{DAY})(?:[-/.]?(?:{YEAR}|\d\d))?|{MONTH}[-/.]?{YEAR}"
    rf"|\d\d?[:.]\d\d(?::\d\d)?{HALF_DAY}?",
    FLAGS,
)
SEASON = words.pattern("dates.seasons")
DATE_BEFORE = re.compile(rf"\b(?:{MONTH}\.?(?: {DAY})?|{SEASON}),? $", FLAGS)
TIME_BEFORE = re.compile(words.fill(r"{dates.year_before}$"), FLAGS)
SIZE_UNIT = words.pattern("references.size_after")
SIZE = re.compile(rf"\d+(?:[-–.x/]\d+)*-?(?:{MEASURE}|{SIZE_UNIT})|x\d{{1,3}}|\d+(?:x\d+)+", FLAGS)
UNIT_AFTER = re.compile(f"{MEASURE}|{words.pattern('references.count_after')}", FLAGS)
ASKED_ABOUT = re.compile(words.fill(r"{references.asking_before}$"), FLAGS)
PRICE_OR_COUPON_BEFORE = re.compile(words.fill(r"{references.price_or_coupon_before}$"), FLAGS)
ENDS_THERE = re.compile(words.fill(r"\s*(?:$|[,.!?]|{references.closing_after})"), FLAGS)
ARTICLE_BEFORE = re.compile(words.fill(r"{references.article_before}$"), FLAGS)
ORDER_AFTER = re.compile(words.pattern("references.order_after"), FLAGS)
PLURAL_AFTER = re.compile(words.pattern("references.plural_after"), FLAGS)


def take_orders(
    text: str, situation: Situation, *, likely: bool, wanted: str = ""
) -> tuple[list[str], str]:
    """The references, and the text without them. One may match no order at all.

    Unless one is `likely`, it must be real or be called an order: "RTX 4090" is a product.
    Nor is one likely in the words for what is `wanted` instead.
    """
    orders, kept, end = [], [], 0
    for token in TOKEN.finditer(hide_links(text)):
        glued = GLUED.match(token[0])
        start = token.start() + (glued.end() if glued else 0)
        code = text[start : token.end()]
        before, after = text[max(start - 40, 0) : start], text[token.end() : token.end() + 40]
        if _is_order(code, before, after, situation, likely=likely and code not in wanted):
            orders.append(code.upper())
            kept.append(text[end:start].removesuffix("#"))
            end = token.end()
    return list(dict.fromkeys(orders)), " ".join([*kept, text[end:]])


def hide_links(text: str) -> str:
    return LINK.sub(lambda link: " " * len(link[0]), text)


def is_called_an_order(before: str) -> bool:
    return bool(CALLED_A_NUMBER.search(before) or CALLED_AN_ORDER.search(before))


def stands_for_an_order(before: str, after: str) -> bool:
    """In "cancel X" and "where is order X?", X can be little else."""
    return bool(ASKED_ABOUT.search(before) and ENDS_THERE.match(after))


def is_date_or_size(code: str, after: str) -> bool:
    return bool(DATE.fullmatch(code) or SIZE.fullmatch(code) or UNIT_AFTER.match(after))


def names_goods(code: str, before: str, after: str, situation: Situation) -> bool:
    """Whether it is part of the name of something that they bought, or of its address."""
    own, terms = "".join(runs_of(code)), situation.terms
    if own not in terms:
        return False
    if not situation.numbers.match(code):
        return True
    # They have an RTX 4090, and an order 4090 too.
    left, right = "".join(runs_of(before)[-1:]), "".join(runs_of(after)[:1])
    beside = (left and left + own in terms) or (right and own + right in terms)
    return bool(beside or ARTICLE_BEFORE.search(before)) and not ORDER_AFTER.match(after)


def is_something_else(code: str, before: str, after: str, situation: Situation) -> bool:
    """Whether its form or the words beside it show a size, a price, a postcode or the like."""
    return bool(
        OTHER_BEFORE.search(before)
        or is_date_or_size(code, after)
        or _is_year(code, before)
        or names_goods(code, before, after, situation)
        or _counts_goods(after, situation)
        or UK_POSTCODE.match(code + after)
        or PRICE_OR_COUPON_BEFORE.search(before)
        or PLACE_BEFORE.search(before)
    )


def _is_order(code: str, before: str, after: str, situation: Situation, *, likely: bool) -> bool:
    digits = sum(map(str.isdigit, code))
    if not digits:
        return False
    if code in situation.stand_ins or before.endswith("#") or CALLED_A_NUMBER.search(before):
        return True
    if OTHER_BEFORE.search(before) or is_date_or_size(code, after) or _is_year(code, before):
        return False
    known = bool(situation.numbers.match(code))
    if CALLED_AN_ORDER.search(before) and (known or code.isdecimal()):
        # "Order 2 mugs" names no order, and "cancel order 2" does.
        real = known and not _counts_goods(after, situation)
        return digits > 2 or (likely and (real or bool(ENDS_THERE.match(after))))
    if names_goods(code, before, after, situation):
        return False
    if _counts_goods(after, situation) and (digits < 4 or not known):
        return False
    if known and digits > 2:
        return True
    likely = likely or (digits > 2 and stands_for_an_order(before, after))
    if not likely or UK_POSTCODE.match(code + after) or PRICE_OR_COUPON_BEFORE.search(before):
        return False
    if code.isdecimal() and digits < 4:
        return _is_short_number(code, before, after, situation)
    if re.fullmatch(r"\d{5,6}(?:-\d{4})?", code) and PLACE_BEFORE.search(before):
        return False
    runs = runs_of(code)
    if all(map(str.isdecimal, runs)):
        return digits > 3
    if ARTICLE_BEFORE.search(before) and not ORDER_AFTER.match(after) and digits < 4:
        return False  # "the X100"
    return digits > 2 or (len(code) > 5 and (code.isupper() or (code.isalnum() and len(runs) > 2)))


def _is_year(code: str, before: str) -> bool:
    if not re.fullmatch(YEAR, code):
        return False
    recent = 0 <= timezone.now().year - int(code) < 4
    return bool(DATE_BEFORE.search(before) or (recent and TIME_BEFORE.search(before)))


def _counts_goods(after: str, situation: Situation) -> bool:
    """As in "return 100 screws"."""
    word = PLURAL_AFTER.match(after)
    forms = filter(None, [word[0], *word.groups()]) if word else ()
    return any(form.strip().lower() in situation.terms for form in forms)


def _is_short_number(code: str, before: str, after: str, situation: Situation) -> bool:
    """Most are quantities, so it has to stand where only an order can."""
    if not ENDS_THERE.match(after):
        return False
    if situation.step == "order" and not before.strip():
        return len(code) > 1  # one digit is a place in the list
    in_use = len(code) == 3 or any(len(number) < 3 for number in situation.order_numbers)
    return in_use and bool(ASKED_ABOUT.search(before))
