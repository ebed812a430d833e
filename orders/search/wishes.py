"""Boils what a shopper says down to the words that describe the product."""

import re

from orders.records import Product
from orders.search import chinese
from orders.search.words import CONTRACTION, STOP_WORDS, WORD, english, plain

AMOUNT = r"(?:\d[\d,.]{0,12}|[一二两三四五六七八九十百千万]{1,9})"
BUDGET = re.compile(
    rf"[$€£¥] ?{AMOUNT}|{AMOUNT} ?(?:dollars?|bucks|euros?|usd|块钱?|美元|美金|[元刀])"
    rf"|(?:under|below|less than|up to|at most) {AMOUNT}\b"
    rf"|{AMOUNT}?(?:以内|以下|之内|左右)|预算|不超过|低于"
)
SHOP_TALK = re.compile(
    r"add|all|anything|around|available|basket|below|best|budget|buy|carry|cart|cheap|cheapest"
    r"|decent|expensive|find|get|good|got|guys|help|ideally|instead|kind|later|less|like|looking|max"
    r"|maybe|most|mostly|need|new|nice|one|ones|options|put|really|recommend|save|search|sell|show"
    r"|something|stock|suggest|two|three|four|five|under|use|want|wishlist"
)
# These say whom or what a present is for, and nothing of what it is.
GIFT_TALK = re.compile(
    r"(?:gift|present|idea|suggestion|recommendation|thing|item|product|stuff|filler|stocking|birthday"
    r"|christmas|xmas|anniversary|mum|mom|mother|dad|father|wife|husband|partner|(?:boy|girl)?friend"
    r"|sister|brother|son|daughter|niece|nephew|aunt|uncle|grand(?:ma|pa)|colleague|coworker|teacher"
    r"|boss|neighbou?r|him|her|someone|secret|santa|spend)s?"
)
# Neither BM25 nor the encoder understands "not", so "not loud" would find the loudest.
OPPOSITES = {
    "loud": "quiet",
    "noisy": "quiet",
    "clicky": "quiet",
    "heavy": "light",
    "big": "small",
    "large": "small",
    "bulky": "compact",
    "small": "large",
    "thick": "thin",
    "thin": "thick",
    "itchy": "soft",
    "wired": "wireless",
    "wireless": "wired",
}
NEGATED = re.compile(
    r"(?:\bnot|\bnothing|\bnon|n['’]t)[ -](?:(?:be|want|a|an|it|too|so|very|that|as|super) ){0,4}"
    rf"({'|'.join(OPPOSITES)})\b"
)


def describe_wish(query: str) -> str:
    text = BUDGET.sub(" ", plain(query))
    if NEGATED.search(translated := english(text)):
        # Only the English can be turned round, but words that the glossary lacks must survive.
        text = f"{NEGATED.sub(lambda no: f' {OPPOSITES[no[1]]}', translated)} {chinese.rest(text)}"
    found = WORD.findall(CONTRACTION.sub("", text))
    return " ".join(w for w in found if not (STOP_WORDS.fullmatch(w) or SHOP_TALK.fullmatch(w)))


def is_open_ended(query: str) -> bool:
    """Whether any product could do, as for "gift ideas"."""
    return all(map(GIFT_TALK.fullmatch, describe_wish(query).split()))


def is_ruled_out(product: Product, query: str) -> bool:
    """Whether a specification says outright what the shopper does not want: "Noise: Loud"."""
    unwanted = set(NEGATED.findall(english(plain(query))))
    unwanted |= {word for word in OPPOSITES if OPPOSITES[word] in map(OPPOSITES.get, unwanted)}
    return any(plain(value).partition(",")[0] in unwanted for value in product.specs.values())
