"""Checks text that a model wrote for a customer. Text that fails is not sent."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from support.agent.claude.vocabulary import strays

MAX_LENGTH = 1200
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
PRICE = re.compile(
    rf"[$€£¥]\s?({NUMBER.pattern})|({NUMBER.pattern})\s?(?:dollars|euros|pounds|USD|美元|元)"
)
DECIMAL_PRICE = re.compile(r"\d+\.\d\d\b")  # as a tool result writes one, with no currency sign
LINK = re.compile(r"(?:\w+://|www\.)[!-~]+|[a-z\d][\w.+@-]*\.[a-z]{2,}\b(?:/[!-~]*)?", re.I | re.A)
CALENDAR = re.compile(
    r"\b(january|february|march|april|june|july|august|september|october|november|december"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight)",
    re.I,
)
SPELLED = {
    word: Decimal(value)
    for value, word in [
        *enumerate(["four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 4),
        *[(14, "fourteen"), (15, "fifteen"), (20, "twenty"), (30, "thirty"), (40, "forty")],
        *[(50, "fifty"), (60, "sixty"), (90, "ninety"), (100, "hundred"), (1000, "thousand")],
    ]
}

DEEDS = (
    r"refund|cancel|credit|issu|process|transfer|escalat|connect|forward|pass|hand|add|remov"
    r"|plac|chang|updat|appl|approv|arrang|book|creat|open|notif|contact|waiv|reimburs|giv|gave"
    r"|sen[dt]|put|paid|pay|get(?:ting)? (?:a|some)|bring"
)
# Only code may say that something was done, or that a person is coming.
CLAIMS = re.compile(
    rf"\b(?:i|let me|we(?:'ve| have|'re| are))\b(?:'\w+)?(?:\s+\w+){{0,3}}?\s+(?:{DEEDS})"
    rf"|\b(?:has|have|'s|'ve)\s+(?:\w+\s+)?been\s+(?:{DEEDS})"
    rf"|\b(?:your|you're|you are|you'll|you will)\b[^.!?]{{0,40}}\b(?:on (?:its|the) way|being \w+ed"
    rf"|is (?:now )?(?:cancel|approv|refund|done|complete))"
    r"|\b(?:person|human|agent|specialist|colleague|someone|team|staff|manager)\b[^.!?]{0,30}"
    r"\b(?:will|is going to|is coming|shortly|soon)\b"
    r"|\b(?:transferring|connecting|escalating|refunding)\b"
    r"|已经?(?:为|帮|给)?[您你]?(?:退|取消|转|处理|办理|安排|提交|修改|添加|通知)|[为帮给][您你](?:转|退|取消|安排|办理)"
    r"|[^完]了(?=[。！!]|$)"  # a sentence that ends so reports a change, unless it is "sold out"
    r"|转接|(?:人工|客服|专员|同事).{0,8}(?:会|将|马上|稍后)",
    re.I,
)
# A promise can be worded in endless ways, so on these subjects a model may only quote its source.
RESERVED_SUBJECTS = re.compile(
    r"\b(?:refund|reimburs|repa(?:y|id)|compensat|cancel|waiv|voucher|coupon|goodwill|escalat)"
    r"|\bcredit(?! card)|\b(?:money|cash|funds|owe[sd]?|on (?:the house|us)|free of charge)\b"
    r"|\b(?:back (?:on|in|to|into|onto)|to) your (?:\w+ )?(?:card|account|bank|visa|mastercard|paypal)"
    r"|(?:\bnot|n't|\bnever) (?:\w+ ){0,2}(?:charged|billed|pay)\b"
    r"|\b(?:human|agent|specialist|colleague|supervisor|manager|representative|advis[eo]r|operator"
    r"|staff|team|department|some(?:one|body)|(?:a|real|live) person)s?\b"
    r"|\b(?:i|we)(?:'ll| will| shall|(?:'m|'re| am| are) going to)\b|\bexpect\b|\bwill \w+ you\b"
    r"|\byou(?:'ll| will|(?:'re| are) going to) (?:get|receive|see|hear|have|be)\b"
    r"|\bnext (?:order|purchase)|下次|[会将](?:[给为帮]|联系)[您你]|我们?(?:会|将|来)"
    r"|退款|退钱|退还|返还|到账|赔|补偿|优惠券|代金券|免单|取消|人工|客服|专员|同事|主管|经理|已|稍后|[帮给替][您你](?!推荐|找)",
    re.I,
)
# What a shop can give, do or arrange. A model may reword these, but not bring one up by itself.
FAVOURS = re.compile(
    r"\b(?:an? )?(?:free|complimentary|no (?:cost|charge|need)|discount|half|gift card|bonus"
    r"|points|upgrad|price.match"
    r"|replac|new one|resen[dt]|exchang|swap|keep\b(?! (?:\w+ ){1,2}(?:down|warm|cold|hot|dry))"
    r"|revers(?:ed|al)|statement|fees?\b|guarante|extended"
    r"|confirm|authori[sz]|updat|added|removed|schedul|reserv|done|sorted|all set|won't ship"
    r"|ticket|queue|billing|email|a call|looking into)"
    r"|免费|免运费|打折|折扣|赠|补发|重发|换货|退回|升级|[改办弄]好|工单|排队|联系|回电",
    re.I,
)
SENTENCE_END = re.compile(r"[.!?](?:\s+|$)|[。\n]")


def find_fault(text: str, sources: Iterable[str]) -> str | None:
    """The name of the first rule that the text breaks."""
    text, known = _plain(text), _plain("\n".join(sources))
    amounts = _prices(known) | _numbers(" ".join(DECIMAL_PRICE.findall(known)))
    sentences = _sentences(text)
    reserved = set(filter(RESERVED_SUBJECTS.search, sentences))
    broken = {
        "too_long": len(text) > MAX_LENGTH,
        "claims_an_action": bool(CLAIMS.search(text)),
        "unsourced_link": not _links(text) <= _links(known),
        "unsourced_amount": not _prices(text) <= amounts,
        "unsourced_number": not _numbers(text) <= _numbers(known),
        "unsourced_date": any(day.lower() not in known.lower() for day in CALENDAR.findall(text)),
        "unsourced_promise": not reserved <= _sentences(known),
        "unsourced_favour": not _favours(text) <= _favours(known) | _favours(known, bare=True),
        "unsourced_words": strays(sentences, known),
    }
    return next((rule for rule, is_broken in broken.items() if is_broken), None)


def _plain(text: str) -> str:
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")  # zero-width marks
    return unicodedata.normalize("NFKC", visible).replace("’", "'")


def _sentences(text: str) -> set[str]:
    return {" ".join(sentence.casefold().split()) for sentence in SENTENCE_END.split(text)}


def _favours(text: str, *, bare: bool = False) -> set[str]:
    """With their article, or the gift card on an account would vouch for "a gift card"."""
    found = FAVOURS.findall(text.casefold().replace("e-mail", "email"))
    return {re.sub(r"^an? ", "", favour) if bare else favour for favour in found}


def _numbers(text: str) -> set[Decimal]:
    spelled = {SPELLED[word] for word in re.findall(r"[a-z]+", text.lower()) if word in SPELLED}
    return {Decimal(number.replace(",", "")) for number in NUMBER.findall(text)} | spelled


def _prices(text: str) -> set[Decimal]:
    return _numbers(" ".join(before or after for before, after in PRICE.findall(text)))


def _links(text: str) -> set[str]:
    return {link.rstrip(""".,;:!?)"'}]""").lower() for link in LINK.findall(text)}
