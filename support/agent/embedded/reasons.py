"""Finds what is wrong with an item, from the customer's own word for it or from a description."""

import re
from collections.abc import Callable, Sequence

from orders.records import Reason
from support.agent.embedded.intents import Guess, family_of
from support.agent.embedded.requests import CLEAR
from support.agent.embedded.situation import SURE

# One adjective barely moves a long sentence's vector: "a refund for the damaged mug in order 1001".
NAMES = {
    Reason.DAMAGED: r"damaged?|broken|crack(?:ed|s)?|chip(?:ped)?|shattered|smashed|dented|torn|ripped"
    r"|scratched|stained|破损|损坏|[碎裂破断]了|(?<!不)是[碎裂破坏]的",
    Reason.DEFECTIVE: r"defect(?:ive)?|faulty|malfunction(?:ing|s|ed)?|故障|质量问题",
    Reason.MISSING: r"missing|少发|漏发",
    Reason.WRONG_ITEM: r"(?:wrong|incorrect) (?:item|product)s?|发错",
}
ANY_NAME = "|".join(NAMES.values())
DENIED = re.compile(
    r"(?:\b(?:not|no|nothing(?:'s| is| was)?|never|neither|nor|(?:is|was|are|were)n'?t)\s"
    r"(?:(?:really|actually|even|exactly|arrive|come|been|it|that it'?s)\s){0,2}|没有?|不是)"
    rf"(?:{ANY_NAME}|wrong with|坏)(?:,? or (?:{ANY_NAME}|anything))*",
    re.I,
)
# What broke in the customer's hands did not arrive so. They are asked, and can say otherwise.
OWN_DOING = re.compile(
    r"\b(?:i|we|my (?:son|daughter|kid|child|toddler|dog|cat|wife|husband|partner))\s"
    r"(?:(?:have|just|accidentally)\s)*(?:dropped(?! (?:\w+ )?off)|broke|knocked|spill?ed|chewed)\b"
    r"|我(?:自己|不小心)+把?.{0,4}[摔弄打][坏碎破]",
    re.I,
)


def find_reason(pieces: Sequence[str], guess: Callable[[str], Guess]) -> Reason | None:
    pieces = [DENIED.sub("", piece) for piece in pieces]
    text = "".join(pieces)
    described = _described(text, pieces, guess)
    named = [
        reason
        for reason, words in NAMES.items()
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", text, re.I)
    ]
    agrees = any(described in family_of(reason) for reason in named)
    reason = named[0] if named and (len(named) == 1 or not agrees) else described
    return None if reason in family_of(Reason.DAMAGED) and OWN_DOING.search(text) else reason


def _described(text: str, pieces: Sequence[str], guess: Callable[[str], Guess]) -> Reason | None:
    # In a long request the reason is one clause, which the others can drown.
    tails = re.split(r"\s(?:because|since|as|cos|cuz|coz)\s|\s(?=it'?s\s|they'?re\s)|因为", text)[
        1:
    ]
    for words, needed in [(text, SURE), *((each, CLEAR) for each in [*pieces, *tails[-2:]])]:
        if words.strip() and (read := guess(words)).intent != "none" and read.confidence >= needed:
            return Reason(read.intent)
    return None
