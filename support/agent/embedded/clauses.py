"""Cuts a message where a new request could begin, and spots what the customer rules out."""

import re
from itertools import pairwise

from support.agent.embedded.addresses import mask_address

# Each clause costs a run of the encoder.
MAX_CLAUSES = 12

BOUNDARY = re.compile(
    r"(?<!\bno)(?<!\bmr)(?<!\bdr)(?<!\bst)(?<!\brs)[.!?]+\s+|[!?;。\n]+\s*|(?<!\d),\s*|,(?!\d)\s*"
    r"|\s[-–—]+\s|(?<!\band)(?<!\bbut)(?<!\bi)(?<!\byou)\s(?=(?:and|but|also|then|plus)\s)"
    r"|\s(?=not\s(?:the|my|order|#?\d{4}))(?<!is\s)(?<!'s\s)(?<!are\s)(?<!was\s)(?<!its\s)"
    r"|(?=另外|还有|顺便|然后|并且)",
    re.I,
)
JOINER = re.compile(r"^(?:(?:and|but|also|then|plus|oh)\b\W*|另外|还有|顺便|然后|并且)+", re.I)
REFUSAL = re.compile(
    r"(?:(?:no|and|but|so|please|pls|actually|wait|i|we|i'm|im|am|really)\s+)*"
    r"(?:(?:don'?t|do not)\s+(?:you\s+)?"
    r"(?:cancel|refund|return|exchange|change|transfer|connect|send|add|remove|put me|escalate)\b"
    r"|(?:(?:don'?t|do not) (?:want|need)|no need|not (?:asking|looking|trying))\s+"
    r"(?:(?:for|to|you|a|an|any|the|my|of)\s+)*"
    r"(?:cancel|refund|return|exchange|replace|money|human|agent|person|real|transfer|manager"
    r"|(?:talk|speak) (?:to|with) (?:an? )?(?:human|agent|person|real|anyone|someone|manager))"
    r"|not\s+(?:the\b|my\b|that\b|order\b|an? (?:refund|return|exchange|replacement)|#?[a-z]?\d{4})"
    r"|keep\s+(?:the\b|order\b|#?[a-z]?\d{4}))"
    r"|我?先?(?:不要|不用|不想|不需要|别)(?:给我)?(?:取消|退|换|转|找?人工)|不是",
    re.I,
)


def split(text: str) -> list[str]:
    """Pieces that join up to the whole text again."""
    cuts = sorted({match.end() for match in BOUNDARY.finditer(mask_address(text))} - {0, len(text)})
    if len(cuts) >= MAX_CLAUSES:
        # A long message tends to ask at its start or its end, so the middle stays in one piece.
        half = (MAX_CLAUSES - 1) // 2
        cuts = cuts[:half] + cuts[-half:]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def is_ruled_out(clause: str) -> bool:
    """As in "don't cancel 1002", "I don't need a human" and "not the mug"."""
    return bool(REFUSAL.match(clause.strip()))


def trim(clause: str) -> str:
    return JOINER.sub("", clause.strip()).strip(" ,;。\n-–—") or clause.strip()
