"""Tells a message's numbers apart: amounts, quantities and positions."""

import re
from decimal import Decimal

from price_parser import Price

# Without ASCII, Chinese characters count as letters, and "订单1002" has no word boundary.
FLAGS = re.I | re.ASCII

UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {
    **{word: value for value, word in enumerate(UNITS.split())},
    **{word: 20 + 10 * step for step, word in enumerate(TENS.split())},
    **{digit: value for value, digit in enumerate("零一二三四五六七八九")},
    "两": 2,
}
SCALES = {"hundred": 100, "thousand": 1000, "十": 10, "百": 100, "千": 1000, "万": 10_000}
WORD = "|".join(sorted(filter(str.isascii, [*VALUES, *SCALES]), key=len, reverse=True))
NUMBER = (
    r"(?P<n>(?<![\w.,#])\d{1,9}(?:,\d{3}){0,2}(?:[.,]\d{1,2})?(?!\d)(?:k\b)?"
    rf"|\b(?:{WORD})(?:[ -](?:(?<=hundred )and )?(?:{WORD})){{0,5}}\b"
    r"|[零一二两三四五六七八九十百千万]{1,8})"
)
MEASURE = (
    r"\s?(?:(?:ml|l|litres?|liters?|oz|g|kg|kgs|lbs?|mm|cm|m|inch|inches|ft|gb|tb|mah|w|hz|dpi"
    r"|(?:minute|hour|day|week|month|year|time|star)s?|am|pm|st|nd|rd|th)\b|[%天号日月年岁寸码])"
)
COUNTER = r"\s?(?:(?:of|x|pcs|pieces?|units?|items?|packs?|pairs?|more)\b|[个件双只台本条瓶盒套份])"

CEILING = r"(?:not|nothing|can'?t|cannot|don'?t|won'?t) (?:\w+ ){0,3}(?:over|above|past|more than)"

AMOUNTS = [
    re.compile(pattern, FLAGS)
    for pattern in (
        rf"\brefund {NUMBER}(?= (?:for|on|from) (?:order|#)| of the (?:[$£€]|\d+ dollars))",
        rf"(?:[$£€¥₹]|\b(?:usd|gbp|eur|rs|inr|rmb)\b\.?)\s?{NUMBER}",
        rf"{NUMBER}\s?(?:(?:dollars?|bucks?|quid|pounds?|euros?|rupees?|yuan|usd|gbp|eur|rs|inr"
        r"|rmb)\b|[$£€刀元]|(?<!一)块|美元|美金|以内|以下|之内)",
        r"(?<![\w.])(?P<n>\d{1,7}(?:,\d{3})?\.\d\d)(?![\w]|\.\d)",
        r"(?:\b(?:under|below|less than|cheaper than|no more than|up to|within|max(?:imum)?"
        rf"|at most|budget(?:'?s| is| of)?(?: about| around)?|limit is|{CEILING}"
        rf"|(?:spend|afford)(?: about| around)?)\s(?:a )?|不超过|预算|低于){NUMBER}"
        rf"(?!{MEASURE}|{COUNTER}|[\w十百千])",
        rf"{NUMBER} (?:tops(?=\W*$|[,.]| for\b)|max(?:imum)?|at (?:the )?most|or (?:less|under)"
        r"|to spend|budget|is my (?:limit|budget|max))\b",
        rf"\brefund (?:me |of )?(?P<n>\d{{1,3}})\b(?!{MEASURE}|{COUNTER})"
        r"(?=\s*$|\s(?:for|on|from|to|please)\b)",
        rf"\b(?:give me|want|like) {NUMBER} back\b",
    )
]
# "I paid $80, refund $20" asks for 20, and "between $50 and $80" allows 80.
ASIDE_BEFORE = re.compile(
    r"(?:\b(?:paid|cost(?: me)?|spent|was|between|over|least"
    r"|(?:ordered|bought)\b[^.,]*\bfor)|花了)\s*$",
    FLAGS,
)
QUANTITIES = [
    re.compile(pattern, FLAGS)
    for pattern in (
        rf"(?<![第这那哪上下前后每另同])(?<!size )(?<!\bin )(?<!\binto ){NUMBER}{COUNTER}",
        r"\b(?:x ?|qty:? ?)(?P<n>\d{1,5})\b",
        r"\b(?:add|put|buy|get|want|need|take|remove|return|refund|exchange|swap|only|just|back"
        rf"|quantity(?: to| is)?|make (?:it|that|them)|(?:up|down) to)\s(?!\d{{4}}){NUMBER}"
        rf"(?!{MEASURE}|\w| (?:return|cancel|exchange|change|swap|send|buy|get|know)\b)",  # 2 is "to"
        rf"(?:^|[,.] |\b(?:and|but) ){NUMBER}(?!{MEASURE}) (?:[a-z]+ ){{0,2}}"
        r"(?:is|are|was|were|arrived|came) (?:broken|damaged|cracked|chipped|smashed|faulty|missing)",
    )
]
# "Only 4 of the 6 came" is about the other 2.
ARRIVED = [
    re.compile(pattern, FLAGS)
    for pattern in (
        rf"(?:\b(?:only (?:got|received)|(?:got|received|sent) only) |只收到了?){NUMBER}",
        rf"\bonly {NUMBER}(?= (?:\w+ ){{0,5}}(?:arrived|came|delivered|in the (?:box|parcel))"
        r"(?:$|[,.!]| (?:in|from|so|and|please)\b))",
    )
]
ORDERED = re.compile(rf"(?:\b(?:ordered|bought|paid for|of(?: the| my)?) |买了){NUMBER}", FLAGS)
ANY_NUMBER = re.compile(rf"(?<!size ){NUMBER}(?!{MEASURE}|\w)", FLAGS)
TARGET = re.compile(rf"(?:\bto |改成|改为|改到){NUMBER}(?!{MEASURE}|\w)", FLAGS)

ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
POSITION = re.compile(
    rf"(?:^|\bthe )(?P<word>{'|'.join(ORDINALS)}|last|[1-9](?:st|nd|rd|th))\b"
    r"(?! (?:time|of (?!th)|day|week|month|year|night|few|floor|name|order|place)|(?<=last) one (?:that|i)\b)"
    r"|\b(?:option|choice|item|number) (?P<digit>[1-9])\b"
    r"|第(?P<han>[一二三四五六七八九1-9])(?![次天])"
    r"|(?P<last>最后(?:一|那)[个件款])",
    FLAGS,
)
SEVERAL_POSITIONS = rf"(?:\band|&) (?:the )?(?:{'|'.join(ORDINALS[1:])})\b|和第"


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
    return bool(ASIDE_BEFORE.search(before)) and not re.search(rf"{CEILING}\s*$", before, FLAGS)


def find_quantity(text: str, *, expected: bool) -> int | None:
    if arrived := next(filter(None, (each.search(text) for each in ARRIVED)), None):
        ordered = ORDERED.search(text)
        short = value_of(ordered["n"]) - value_of(arrived["n"]) if ordered else 0
        return int(short) if 0 < short <= 100_000 else None
    patterns = [TARGET, *QUANTITIES, ANY_NUMBER] if expected else QUANTITIES
    for pattern in patterns:
        if (match := pattern.search(text)) and (value := value_of(match["n"])) % 1 == 0:
            return int(value) if value <= 100_000 else None
    return 2 if re.search(r"\ba couple of\b", text, FLAGS) else None


def find_position(text: str) -> int | None:
    # One position cannot stand for "the first and third".
    if not (match := POSITION.search(text)) or re.search(SEVERAL_POSITIONS, text, FLAGS):
        return None
    word = (match["word"] or match["digit"] or match["han"] or "last").lower()
    if word == "last":
        return -1
    return ORDINALS.index(word) + 1 if word in ORDINALS else int(value_of(word[0]))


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
    if len(parts) > 2 and parts[-2] in "百千万":
        pending *= SCALES[parts[-2]] // 10  # 一百五 is 150
    return Decimal(total + pending)
