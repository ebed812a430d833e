"""Picks the values out of one request."""

import re
from dataclasses import replace
from typing import Literal

from support.agent import words
from support.agent.embedded.addresses import take_address
from support.agent.embedded.numbers import FLAGS, find_position, find_quantity, take_amount
from support.agent.embedded.references import take_orders
from support.agent.embedded.situation import Situation
from support.agent.requests import Intent
from support.agent.utterances import Command

WhichOrder = Literal["latest", "oldest", "same", "other"]
Detail = Literal["name", "phone", "email", "address"]

SHOPPING = {"search", "cheaper", "question", "stock", "reviews", "details", "wishlist"}
SHOPPING |= {"cart_add", "cart_remove", "cart_quantity"}
SWAPS = {"exchange", "change_items", "change_payment"}
# A number given at one of these steps is what was asked for, and so no order.
NUMERIC_STEPS = {"quantity", "address", "phone", "coupon", "product", "variant", "payment", "slot"}

WHICH_ORDER: dict[WhichOrder, str] = {
    "other": words.pattern("orders.other"),
    "latest": words.pattern("orders.latest"),
    "oldest": words.pattern("orders.oldest"),
    "same": words.pattern("orders.same"),
}
OTHER_ONE = re.compile(words.pattern("orders.other_one"), FLAGS)
EMPTY_SUBJECT = re.compile(words.pattern("orders.empty_subject"), FLAGS)
ORDER = re.compile(words.pattern("orders.noun"), FLAGS)
FIELDS: dict[Detail, str] = {
    "email": words.pattern("account.email"),
    "phone": words.pattern("account.phone"),
    "name": words.pattern("account.name"),
    "address": words.pattern("account.address"),
}
EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]+", FLAGS)
PHONE = re.compile(r"(?<![\w#-])\+?\(?\d(?:[ ().-]{0,2}\d){6,14}(?!\w)", FLAGS)
PHONE_SHAPE = re.compile(
    r"\+.*|(?:1[ -])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|\d{3}-\d{4}|0\d{1,4}(?:[ .-]\d{2,8}){1,4}|0\d{9,10}"
)
PHONE_BEFORE = re.compile(words.pattern("account.phone_before"), FLAGS)
ORDER_BEFORE = re.compile(words.pattern("account.order_before"), FLAGS)
NEW_NAME = re.compile(words.pattern("account.new_name"), FLAGS)
NAME_LEAD = re.compile(words.fill("^{account.name_before}"), FLAGS)
NOT_A_NAME = re.compile(words.pattern("account.not_a_name"), FLAGS)
COURTESY = re.compile(words.fill(r"(?:[\s,.!?。]|{requests.courtesy}){1,12}$"), FLAGS)
COUPONS = [
    re.compile(
        words.fill(r"\b[a-z]{3,20}-?\d{1,4}[a-z]{0,8}\b|\b\d{1,2}{coupons.number_after}\b"), FLAGS
    ),
    re.compile(words.fill(r"(?i:{coupons.code_before})\W{0,3}\b([A-Z]{4,20})\b"), re.A),
]
COUPON_ALONE = re.compile(words.fill(r"{coupons.answer_before}?([a-z\d-]{3,30})\W?"), FLAGS)
COUPON_WORDS = re.compile(words.pattern("coupons.mention"), FLAGS)
EVERYTHING = re.compile(words.pattern("items.everything"), FLAGS)
EXCEPT = re.compile(words.fill("{items.except_before}.*"), FLAGS)
FINE = re.compile(words.pattern("items.fine"), FLAGS)
NON_ANSWER = re.compile(words.pattern("answers.evading"), FLAGS)
ADDITIONAL = re.compile(words.pattern("requests.additional"), FLAGS)
WANTED = [
    re.compile(pattern, FLAGS)
    for pattern in (*words.listed("swaps.wanted"), *words.listed("swaps.perhaps_wanted"))
]
WANTED_BEFORE = re.compile(words.fill("{swaps.wanted_before}$"), FLAGS)
PAYMENT = re.compile(words.pattern("payments.methods"), FLAGS)
ON_AN_ORDER = re.compile(
    words.fill(
        r"{saved_addresses.order_before}(?P<order>[^,.;?!]{0,30}?(?:{orders.noun}|\d{3})[^,.;?!]*)"
    ),
    FLAGS,
)
CORRECTION = re.compile(words.pattern("requests.correction"), FLAGS)


def find_orders(text: str, situation: Situation, *, likely: bool = True) -> list[str]:
    return take_orders(without_values(text), situation, likely=likely)[0]


def without_values(text: str) -> str:
    """The text without its addresses, phone numbers and amounts."""
    return take_amount(_take_phone(take_address(text)[1], expected=False)[1])[1]


def is_correction(text: str) -> bool:
    return bool(CORRECTION.search(text))


def fill(command: Command, situation: Situation) -> list[Command]:
    """The command with the values in its text, once for each order that it names."""
    text, intent = command.text, command.intent
    step = situation.step if intent == Intent.ANSWER else None
    task = situation.workflow if intent == Intent.ANSWER else intent

    address, said = take_address(text)
    field = _find_field(text) if task == "account" else None
    phone, rest = _take_phone(EMAIL.sub(" ", said), expected="phone" in (step, field))
    coupon = _find_coupon(rest, expected=task == "coupon" or step == "coupon")
    amount, rest = take_amount(rest.replace(coupon, " ") if coupon else rest)
    item, wanted = _split_wanted(FINE.sub("", EXCEPT.sub("", said)), intent)
    if task in ("shipping_address", "account", "checkout"):
        # In "send 1002 to the same address as 1001", only 1002 is to change.
        rest, item = ON_AN_ORDER.sub("", rest), ON_AN_ORDER.sub("", item)
    orders, rest = take_orders(
        rest,
        replace(situation, order_numbers=()) if step == "quantity" else situation,
        wanted=wanted,
        likely=step == "order" or not (task in SHOPPING or step in NUMERIC_STEPS),
    )
    if len(orders) > 1 and is_correction(text):
        orders = find_orders(CORRECTION.split(text)[-1], situation) or orders
    position = find_position(rest)
    if step not in (None, "quantity", "variant") and re.fullmatch(r"[1-9]\W?", text):
        position = int(text[0])

    excepted = EXCEPT.search(rest)
    filled = Command(
        intent=intent,
        confidence=command.confidence,
        also_likely=command.also_likely,
        text=text,
        additional=command.additional or bool(ADDITIONAL.search(text)),
        which_order=None if orders else _find_which_order(rest, intent, step),
        position=position,
        item=item,
        everything=bool(EVERYTHING.search(rest)) and not excepted,
        excepted=excepted[0] if excepted and EVERYTHING.search(rest) else "",
        wanted=wanted,
        quantity=find_quantity(
            rest.replace(wanted, " ") if wanted else rest,
            expected=step == "quantity" or intent == "cart_quantity",
        ),
        amount=amount,
        reason=command.reason,
        address=address,
        field=field or ("address" if address and task == "account" else None),
        name=_find_name(said, asked=step == "name") if "name" in (step, field) else None,
        phone=phone,
        coupon=coupon.upper() if coupon else None,
    )
    return [filled.model_copy(update={"order": order}) for order in orders[:10]] or [filled]


def _find_field(text: str) -> Detail | None:
    return next((name for name, each in FIELDS.items() if re.search(each, text, FLAGS)), None)


def _find_which_order(text: str, intent: str, step: str | None) -> WhichOrder | None:
    about_orders = step in ("order", "confirm") or (
        not step and intent in (Intent.ANSWER, "order_status")
    )
    if about_orders and OTHER_ONE.search(text):
        return "other"
    if step:
        text = EMPTY_SUBJECT.sub("", text)
    return next((key for key, each in WHICH_ORDER.items() if re.search(each, text, FLAGS)), None)


def _take_phone(text: str, *, expected: bool) -> tuple[str | None, str]:
    def is_phone(match: re.Match[str]) -> bool:
        before = text[max(match.start() - 24, 0) : match.start()]
        announced, ordered = PHONE_BEFORE.search(before), ORDER_BEFORE.search(before)
        return bool(expected or PHONE_SHAPE.fullmatch(match[0]) or (announced and not ordered))

    phones = [match[0] for match in PHONE.finditer(text) if is_phone(match)]
    for phone in phones:
        text = text.replace(phone, " ")
    return (phones[-1] if phones else None), text


def _find_name(text: str, *, asked: bool) -> str | None:
    if match := NEW_NAME.search(text):
        text = next(filter(None, match.groups()))
    elif not asked or NON_ANSWER.match(NAME_LEAD.sub("", text)):
        return None
    name = COURTESY.sub("", NAME_LEAD.sub("", text)).strip("\"' ")
    if NOT_A_NAME.match(name):
        return None
    return (
        name if re.fullmatch(r"(?:[^\W\d_]|[ .'·-]){1,80}", name) and name.count(" ") < 6 else None
    )


def _find_coupon(text: str, *, expected: bool) -> str | None:
    if not (expected or COUPON_WORDS.search(text)):
        return None
    for pattern in COUPONS:
        for match in pattern.finditer(text):
            code = match[match.lastindex or 0]
            if not COUPON_WORDS.fullmatch(code) and not ORDER.match(code):
                return code
    alone = COUPON_ALONE.fullmatch(text.strip())
    if not expected or not alone or COUPON_WORDS.search(alone[1]) or NON_ANSWER.fullmatch(alone[1]):
        return None
    return alone[1]


def _split_wanted(text: str, intent: str) -> tuple[str, str]:
    """The words for what they have, and the words for what they want instead."""
    start = end = 0
    payments = [] if intent in SHOPPING else list(PAYMENT.finditer(text))
    swaps = (each.search(text) for each in WANTED if intent in SWAPS)
    if match := next(filter(None, swaps), None):
        start, end = match.span("w")
    if payments and not (end and (intent != "change_payment" or PAYMENT.search(text[start:end]))):
        start, end = payments[-1].span()
    if not end:
        return " ".join(text.split()), ""
    wanted = COURTESY.sub("", text[start:end])
    if intent == Intent.ANSWER:
        return " ".join(text.split()), wanted
    before = WANTED_BEFORE.sub("", text[:start])
    return " ".join(f"{before} {text[end:]}".split()) or text, wanted
