"""Cuts a message where a new request could begin, and spots what the customer rules out."""

import re
from itertools import pairwise

from support.agent import words
from support.agent.embedded.addresses import mask_address

# Each clause costs a run of the encoder.
MAX_CLAUSES = 12

DECLINES = re.compile(words.pattern("negation.declining"), re.I)
EXCLUDES = re.compile(words.pattern("negation.excluding"), re.I)

BOUNDARY = re.compile(
    words.not_after("clauses.abbreviations")
    + words.fill(
        r"\.\s+|[!?;。\n]+\s*|(?<!\d),\s*|,(?!\d)\s*|\s[-–—]+\s|{clauses.boundaries}"
        # Chinese that is typed in a hurry has a space for a comma.
        r"|(?:(?<=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]\d{4})|(?<=[\u4e00-\u9fff][a-z]\d{4}))"
        r" (?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) (?=[a-z]?\d{4}[\u4e00-\u9fff])"
        r"|\b{negation.declining}[^,.;!?]{0,40}?\s(?={clauses.ending_a_refusal})"
    ),
    re.I,
)
JOINER = re.compile(words.fill("{clauses.joiners}+"), re.I)
CONTRAST = re.compile(words.pattern("clauses.contrast"))
QUESTION = re.compile(words.pattern("clauses.question"), re.I)
NOUN_PHRASE = re.compile(words.pattern("clauses.noun_phrase"), re.I)
OWN_ITEM = re.compile(words.fill(r"{clauses.own_item_before}(\w+)"), re.I)
BACKGROUND = re.compile(words.pattern("clauses.background"), re.I)
SUPPOSES = re.compile(words.pattern("clauses.supposing"), re.I)
CHECKS_UP = re.compile(words.pattern("clauses.checking_up"), re.I)
DEMANDS = re.compile(words.pattern("clauses.demanding"), re.I)
NEXT_PRODUCT = re.compile(words.pattern("products.next"), re.I)
COUNTED = re.compile(words.pattern("products.counted"))
NEXT_COUNTED = re.compile(words.pattern("products.next_counted"))


def split(text: str) -> list[str]:
    """Pieces that join up to the whole text again."""
    cuts = sorted({match.end() for match in BOUNDARY.finditer(mask_address(text))} - {0, len(text)})
    if len(cuts) >= MAX_CLAUSES:
        # A long message tends to ask at its start or its end, so the middle stays in one piece.
        half = (MAX_CLAUSES - 1) // 2
        cuts = cuts[:half] + cuts[-half:]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def split_products(text: str) -> list[str]:
    """As in "add a mug and two kettles"."""
    parts = NEXT_COUNTED.split(text)
    return parts if len(parts) > 1 and COUNTED.search(parts[0]) else NEXT_PRODUCT.split(text)


def trim(clause: str) -> str:
    clause = clause.strip()
    joiner = JOINER.match(clause)
    return clause[joiner.end() if joiner else 0 :].strip(" ,;。\n-–—") or clause


def declines(clause: str) -> bool:
    """As in "don't cancel 1002" and "I don't need a human"."""
    return bool(DECLINES.match(clause.strip()))


def excludes(clause: str) -> bool:
    """As in "not the mug"."""
    return bool(EXCLUDES.match(clause.strip()))


def supposes(clause: str) -> bool:
    """As in "what happens if I cancel?"."""
    return bool(SUPPOSES.match(trim(clause)))


def checks_up(clause: str) -> bool:
    """As in "did you cancel it?"."""
    return bool(CHECKS_UP.match(trim(clause)))


def demands(clause: str) -> bool:
    return bool(DEMANDS.match(trim(clause)))


def is_joined(clause: str) -> bool:
    return bool(JOINER.match(clause)) and not CONTRAST.match(clause.lower())


def is_question(clause: str) -> bool:
    return bool(QUESTION.match(trim(clause)))


def is_noun_phrase(clause: str) -> bool:
    return not is_question(clause) and bool(NOUN_PHRASE.fullmatch(trim(clause)))


def names_another_item(clause: str, before: str) -> bool:
    """As in "and return the mug", when nothing before it was about a mug."""
    match = OWN_ITEM.match(trim(clause)) if is_joined(clause) else None
    return match is not None and match[1].lower() not in before.lower()


def is_background(clause: str) -> bool:
    """As in "I ordered a lamp on Monday", which leads up to a request and is none itself."""
    return bool(BACKGROUND.match(trim(clause)))


def wanted(pieces: list[str]) -> list[str]:
    """Leave out the pieces that say what is not wanted."""
    return [each for each in pieces if not (declines(each) or excludes(each))]
