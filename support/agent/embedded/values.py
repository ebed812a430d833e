"""Picks the values out of one request."""

import re
from dataclasses import replace
from typing import Literal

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
    "other": r"\b(?:other|another|different|wrong) order\b|另一?[个笔]?订?单|别的订单|其他订单",
    "latest": r"\b(?:latest|newest|most recent)\b|\b(?:last|recent) (?:order|purchase|one (?:that|i))\b"
    r"|\bjust (?:placed|ordered|made|bought)\b|最近|最新|刚刚?才?[下买拍]|上一[个笔]?订?单",
    "oldest": r"\b(?:oldest|earliest|first order)\b|最早",
    "same": r"\b(?:its?|(?:that|this|same) (?:order|one))\b|[这那][个笔]?订?单|它",
}
FIELDS: dict[Detail, str] = {
    "email": r"\be-?mail|\bmail id\b|邮箱|邮件",
    "phone": r"\b(?:(?:tele)?phone|mobile|cell|(?:contact|my|new) (?:number|no))\b|手机|电话",
    "name": r"\b(?:sur)?name\b|名字|姓名|改名",
    "address": r"\baddress\b|\bmoved\b|地址|搬家",
}
EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]+", FLAGS)
PHONE = re.compile(r"(?<![\w#-])\+?\(?\d(?:[ ().-]{0,2}\d){6,14}(?!\w)", FLAGS)
PHONE_SHAPE = re.compile(
    r"\+.*|(?:1[ -])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|\d{3}-\d{4}|0\d{1,4}(?:[ .-]\d{2,8}){1,4}|0\d{9,10}"
)
NEW_NAME = re.compile(
    r"(?:\bname\b[^.]{0,40}?\b(?:to|should be|should say|as)|\bname is(?: now)?|\bcall me)\s(.+)"
    r"|(?:名字|姓名|名)(?:改成|改为|换成|是)(.+)|我叫(.+)",
    FLAGS,
)
NAME_LEAD = re.compile(
    r"^(?:it'?s|it is|it should be|i'?m|(?:change|make) it(?: to)?) |^改[成为]", FLAGS
)
COURTESY = re.compile(
    r"(?:[\s,]|\b(?:please|pls|thanks|thank you|instead)\b|[.!?。吧]|谢谢){1,12}$", FLAGS
)
COUPONS = [
    re.compile(r"\b[a-z]{3,20}-?\d{1,4}[a-z]{0,8}\b|\b\d{1,2}off\b", FLAGS),
    re.compile(
        r"(?i:code|coupon|voucher|promo|apply|use|码|券)(?: is)?\W{0,3}\b([A-Z]{4,20})\b", re.A
    ),
]
COUPON_WORDS = re.compile(r"code|coupon|voucher|promo|discount|apply|优惠|折扣", FLAGS)
EVERYTHING = re.compile(
    r"\b(?:everything|(?<!\bat )all(?! (?:i|over|day|week|the time|good|right))|both|the lot"
    r"|(?:whole|entire|full) (?:order|thing|lot|cart|basket)"
    r"|empty (?:my|the)|clear (?:my|the|cart))\b"
    r"|全部|所有|整[个笔]?订?单|都[退不要删]|全退|清空",
    FLAGS,
)
EXCEPT = re.compile(
    r"\b(?:except|apart from|other than|besides|(?:(?<=everything )|(?<=all )|(?<=all of it )"
    r"|(?<=all of them ))but)\b.*|除了.*",
    FLAGS,
)
# An item that is named only to say that all is well with it.
NOUN = r"(?:(?!(?:the|but|and|is|was|are|were)\b)[\w-]+ ){0,2}[\w-]+"
IS = r"(?:is|are|was|were|arrived|came|works?|looks?) "
WELL = r"(?:fine|ok|okay|good|great|perfect|intact|undamaged)\b"
FINE = re.compile(
    rf"(?:\bthe |^|(?<=[,.] )){NOUN}(?: {IS}|'?s ){WELL}"
    r"(?=,? but\b.*\b(?:the|my|one)\b|[,.]? (?:the|only|just)\b)"
    rf"|(?:(?<=[,.] )|(?<=but )|(?<=and ))(?:the )?{NOUN} {IS}{WELL}"
    rf"|(?<= )(?:the {NOUN}|[\w-]+) {IS}{WELL}(?: though| tho)?$"
    rf"|\b(?:no (?:problems?|issues?)|nothing wrong) with the {NOUN}"
    r"|\b(?P<came>\w{3,20})\b(?=.{1,80}\bonly the (?P=came) (?:arrived|came)(?:[,.]|$))"
    r"|\bonly (?:got|received) the [\w-]+"
    rf"|\bonly the {NOUN} (?:arrived|came)(?=[,.]|$)|[^,。 ]{{1,6}}(?:没问题|是好的|没事|好好的)(?=[, ])",
    FLAGS,
)
NON_ANSWER = re.compile(
    r"(?:i |dunno|idk|none|nope|no\b|not |skip|wh(?:at|y)\b|不知道|没有)", FLAGS
)
ADDITIONAL = re.compile(
    r"\b(?:also|as well|in addition|additionally)\b|\btoo\b(?=\s*(?:$|[.,!?]|please|pls|thanks))"
    r"|另外|顺便|还要|还想|也[要退想帮取加]",
    FLAGS,
)
WANTED = [
    re.compile(pattern, FLAGS)
    for pattern in (
        r"\b(?:want|need|like|prefer|get|have|send(?: me)?|use)\s(?!to\b)(?P<w>[^,.]{1,60}?)"
        r"\s(?:instead of|rather than)\b",
        r"\b(?:swap|exchang|chang|switch|replac(?!ement for)|trad|mov|put|charg)\w*\b.{0,120}?"
        r"\s(?:for|to|with|into|onto)\s(?!(?:order\W*)?#?[a-z]?\d{4}|(?:my|the|this) order)"
        r"(?P<w>(?:[^,.;!?]|\.\d)+?)"
        r"(?=\s(?:because|since|as|(?:on|in|for) order)\b|[,;!?]|\.(?!\d)|$)",
        r"(?:换成|换为|改成|改为|改用|换一?[个件双条])(?P<w>[^,。!?]+)",
        r"换(?P<w>[^,。!? 货]{1,4}[色码号]|x{0,2}[sml](?![a-z]))",
        r"^.*\b(?:want|need|like|prefer|get|have(?! been)|send(?: me)?|use|meant(?! to)|make it"
        r"|wanted|(?:should|meant to) (?:be|have been))\s"
        r"(?!to\b|an? (?:exchange|replacement|swap))(?P<w>[^,.!?]+?)(?=\snot\b|[,.!?]|$)",
    )
]
PAYMENT = re.compile(
    r"\b(?:gift ?card|store credit|paypal|visa|master ?card|amex|(?:credit|debit) card"
    r"|original (?:payment(?: method)?|card|method))\b(?: (?:ending (?:in |with )?)?\d{4}\b)?"
    r"|\bcard ending (?:in |with )?\d{4}\b|礼品卡|信用卡|原路",
    FLAGS,
)

ON_AN_ORDER = re.compile(
    r"\b(?:same (?:\w+ )?as|(?:to|use|be) (?:the )?(?:address|one) (?:on|from|in|of|i used (?:on|for))"
    r"|where) (?P<order>[^,.;?!]{0,30}?(?:order|\d{3})[^,.;?!]*)",
    FLAGS,
)
CORRECTION = re.compile(r"\b(?:i meant?|sorry|actually|no wait|make that)\b|我是说|说错了", FLAGS)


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

    address, words = take_address(text)
    field = _find_field(text) if task == "account" else None
    phone, rest = _take_phone(EMAIL.sub(" ", words), expected="phone" in (step, field))
    coupon = _find_coupon(rest, expected=task == "coupon" or step == "coupon")
    amount, rest = take_amount(rest.replace(coupon, " ") if coupon else rest)
    item, wanted = _split_wanted(FINE.sub("", EXCEPT.sub("", words)), intent)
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
        name=_find_name(words, asked=step == "name") if "name" in (step, field) else None,
        phone=phone,
        coupon=coupon.upper() if coupon else None,
    )
    return [filled.model_copy(update={"order": order}) for order in orders[:10]] or [filled]


def _find_field(text: str) -> Detail | None:
    return next((name for name, words in FIELDS.items() if re.search(words, text, FLAGS)), None)


def _find_which_order(text: str, intent: str, step: str | None) -> WhichOrder | None:
    about_orders = step in ("order", "confirm") or (
        not step and intent in (Intent.ANSWER, "order_status")
    )
    if about_orders and re.search(r"\bother one\b|另一个", text, FLAGS):
        return "other"
    if step:
        # In "it's the one with the lamp", "it" points at no order.
        text = re.sub(r"\bits?\b", "", text, flags=FLAGS)
    return next((key for key, words in WHICH_ORDER.items() if re.search(words, text, FLAGS)), None)


def _take_phone(text: str, *, expected: bool) -> tuple[str | None, str]:
    def is_phone(match: re.Match[str]) -> bool:
        before = text[max(match.start() - 24, 0) : match.start()]
        announced = re.search(f"{FIELDS['phone']}|call me", before, FLAGS)
        ordered = re.search(r"order|订单", before, FLAGS)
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
    if re.match(r"(?:wrong|incorrect|mis-?spel\w+|spel\w+|not|on|in|my|the)\b", name, FLAGS):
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
            if not COUPON_WORDS.fullmatch(code) and not code.lower().startswith("order"):
                return code
    alone = re.fullmatch(r"(?:it'?s )?([a-z\d-]{3,30})\W?", text.strip(), FLAGS)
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
    before = re.sub(r"\s(?:for|to|with|into|onto|on)\s(?:my )?$", "", text[:start], flags=FLAGS)
    return " ".join(f"{before} {text[end:]}".split()) or text, wanted
