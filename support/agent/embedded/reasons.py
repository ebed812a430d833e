"""Finds what is wrong with an item, from the customer's own word for it or from a description."""

import re
from collections.abc import Callable, Sequence

from orders.records import Reason
from support.agent import words
from support.agent.embedded.intents import Guess, family_of
from support.agent.embedded.requests import CLEAR
from support.agent.embedded.situation import SURE

# One adjective barely moves a long sentence's vector: "a refund for the damaged mug in order 1001".
NAMES = {
    Reason.DAMAGED: words.pattern("reasons.damaged"),
    Reason.DEFECTIVE: words.pattern("reasons.defective"),
    Reason.MISSING: words.pattern("reasons.missing"),
    Reason.WRONG_ITEM: words.pattern("reasons.wrong_item"),
}
DENIED = re.compile(
    words.fill(
        "{reasons.denial_before}(?:{FAULT}|{reasons.vague_fault}){reasons.denial_after}*",
        FAULT=f"(?:{'|'.join(NAMES.values())})",
    ),
    re.I,
)
OWN_DOING = re.compile(words.pattern("reasons.own_doing"), re.I)
REASON_BEFORE = re.compile(words.pattern("reasons.reason_before"))


def find_reason(pieces: Sequence[str], guess: Callable[[str], Guess]) -> Reason | None:
    pieces = [DENIED.sub("", piece) for piece in pieces]
    text = "".join(pieces)
    described = _described(text, pieces, guess)
    named = [
        reason
        for reason, name in NAMES.items()
        if re.search(rf"(?<![a-z]){name}(?![a-z])", text, re.I)
    ]
    agrees = any(described in family_of(reason) for reason in named)
    reason = named[0] if named and (len(named) == 1 or not agrees) else described
    return None if reason in family_of(Reason.DAMAGED) and OWN_DOING.search(text) else reason


def _described(text: str, pieces: Sequence[str], guess: Callable[[str], Guess]) -> Reason | None:
    # In a long request the reason is one clause, which the others can drown.
    tails = REASON_BEFORE.split(text)[1:]
    for part, needed in [(text, SURE), *((each, CLEAR) for each in [*pieces, *tails[-2:]])]:
        if part.strip() and (read := guess(part)).intent != "none" and read.confidence >= needed:
            return Reason(read.intent)
    return None
