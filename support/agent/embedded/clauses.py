"""Cuts a message where a new request could begin, and spots what the customer rules out."""

import re
from itertools import pairwise

from support.agent.embedded.addresses import mask_address

# Each clause costs a run of the encoder.
MAX_CLAUSES = 12

# With or without its apostrophe, but not the end of "want" or "sent".
NOT = r"(?:\bnot|n't|\b(?:is|was|are|were|do|does|did|has|have|ca|wo|ai)nt)\b"
DECLINING = (
    r"(?:(?:no|and|but|so|please|pls|actually|wait|i|we|i'm|im|am|really)\s){0,4}"
    r"(?:(?:don'?t|do not)\s(?:cancel|refund|return|exchange|change|transfer|connect|add|remove"
    r"|escalate|put me through|send (?:me )?(?:an?|another)|check ?out)\b"
    r"|(?:(?:don'?t|do not) (?:want|need)|no need|not (?:asking|looking|trying))\s"
    r"(?:(?:for|to|you|an?|any|the|my|talk|speak|with|be|real|live|do|file|open|start)\s){0,6}"
    r"(?:cancel|refund|return|exchange|replace|money back|human|agent|person\b|transfer|manager"
    r"|charge ?back|dispute)"
    r"|(?:(?:never|did ?n[o']?t) (?:ask|want|mean|sa)\w*|was (?:going|about)) (?:you )?(?:to|for an?) "
    r"(?:cancel|refund|return|exchange)"
    r"|(?:not|before i) (?:cancel|return|exchang)"
    r"|not an? (?:refund|return|exchange|replacement|cancellation)\b"
    r"|(?:i'?ll )?keep\s(?:the\b|order\b|#?[a-z]?\d{4}))"
    r"|我?先?(?:不要|不用|不想|不需要|不是要|别)(?:给我)?(?:取消|退|换|转|找?人工)"
)
EXCLUDING = (
    r"(?:(?:no|and|but)\s)?not\s(?:the\b|that\b|this\b|order\b|#?[a-z]?\d{4})"
    # These give a reason, and exclude nothing.
    r"(?! (?:right|correct|same|best|good|great|\w+ (?:i|we|that)\b))|不是(?!我)"
)
DECLINES, EXCLUDES = re.compile(DECLINING, re.I), re.compile(EXCLUDING, re.I)

# A message without punctuation runs its sentences together, and these words begin a new one.
OPENER = (
    r"(?:can|could) (?:you|u|i)|when (?:will|does|is)|where(?:'?s| is)"
    r"|i (?:want|need|would like)|i'?d like|i (?:don'?t|do not) (?:want|need) an?"
)
LEADS_ON = "and|but|also|then|plus|so|if|how|where|when|what|why|that|because|or|one|all|please"
BOUNDARY = re.compile(
    r"(?<!\bno)(?<!\bmr)(?<!\bdr)(?<!\bst)(?<!\brs)\.\s+|[!?;。\n]+\s*|(?<!\d),\s*|,(?!\d)\s*"
    r"|\s[-–—]+\s|(?<!\band)(?<!\bbut)(?<!\bi)(?<!\byou)(?<!\beverything)(?<!\ball)"
    r"\s(?=(?:and|but|also|then|plus)\s)"
    r"|(?<!\bis)(?<!'s)(?<!\bare)(?<!\bwas)(?<!\bits)(?<!\bbut)(?<!\band)(?<!\bdo)(?<!\bdid)"
    r"\s(?=not\s(?:the\b|th(?:at|is) (?:one|order)|an? (?:refund|return|exchange|replacement)"
    r"|order\b|#?[a-z]?\d{4}))"
    rf"|\b(?!(?:{LEADS_ON})\s)(?<!^)\w+\s(?=(?:{OPENER})\s)"
    r"|(?=另外|顺便|然后|并且|再帮我)"
    # Chinese that is typed in a hurry has a space for a comma.
    r"|(?:(?<=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]\d{4})|(?<=[\u4e00-\u9fff][a-z]\d{4}))"
    r" (?=[\u4e00-\u9fff])|(?<=\d) (?=不要取消|别)"
    r"|(?<=[\u4e00-\u9fff]) (?=[a-z]?\d{4}[\u4e00-\u9fff])"
    # Without punctuation, "don't cancel it just track it" would be declined as a whole.
    rf"|\b(?:{DECLINING})[^,.;!?]{{0,40}}?\s(?=(?:just|only|i (?:just|only|want|need)|i'd)\s)",
    re.I,
)
JOINER = re.compile(r"(?:(?:and|but|also|then|plus|oh|btw)\b[ ,]*|另外|还有|顺便|然后|并且)+", re.I)
QUESTION = re.compile(
    r"(?:wh(?:at|ere|en|y|o|ich|ether)|how|do(?:es)? (?:you|i|it|the|they|that|this)|is|are"
    r"|will (?:i|it|you|the|my))"
    r"(?:'?s)?\b|.*(?:吗|怎么|多少|多久|什么|哪|啥|咋)",
    re.I,
)
NOUN_PHRASE = re.compile(
    r"(?:(?:the|my|those|both|\d+) (?:[a-z-]+ )?)?(?:[a-z-]+ )?[a-z-]+\.?", re.I
)
OWN_ITEM = re.compile(
    r"(?:return|refund|exchange|swap|replace|cancel) (?:the|my) "
    r"(?!money|amount|payment|card|cost|price|difference|full|order|item|product|same)(\w+)",
    re.I,
)
BACKGROUND = re.compile(
    r"(?:so )?(?:if(?! (?:i|you) (?:can|could))|because|since"
    r"|(?:i|we)(?:'ve| have| had| just| recently| already)* "
    r"(?:ordered|bought|placed|purchased|rec[ei]+ved|got|paid|booked|made)|my name is|(?:i )?wanted(?! to))\b"
    r"|my [a-z ]{1,16} is #?\d|(?:just )?(?:rec[ei]+ved|got) (?:my|the) (?:order|parcel|package)\b"
    r"|如果|因为|我.{0,4}(?:买了|买的|收到)",
    re.I,
)
SUPPOSES = re.compile(
    r"what (?:(?:happens|would happen|will happen) )?if\b|(?:hypothetically|in theory|i might)\b"
    r"|(?:would|will|do) (?:i|you)\b.*\bif (?:i|it|the|my|they|something)\b(?! (?:is )?possible)"
    r"|(?:is there|do you charge|what'?s|what is|how much is) (?:an?y?|the) (?:\w+ )?(?:fee|charge)"
    r"|(?:如果|假如|要是).*(?:会怎|怎么办|会不会)",
    re.I,
)
CHECKS_UP = re.compile(
    r"(?:why )?(?:did|have) (?:you|i) (?:already |just )?(?:cancel|refund|chang|updat|process)"
    rf"|if .*{NOT} .* i(?:'?ll| will) cancel"
    r"|.*(?:取消|退款|退|改)(?:成功|好)?了[吗没]|(?:再|要是|如果)还?[不没].{1,8}就取消",
    re.I,
)
DEMANDS = re.compile(
    r"(?:if (?:not|so) |just |please )*(?:please|cancel|refund|return|exchange|do (?:it|so)"
    r"|i(?:'d| would)? (?:want|need|like))\b",
    re.I,
)
NEXT_PRODUCT = re.compile(r",? and (?=(?:an?|the|some|\d+|one|two|three|put|add)\b)", re.I)
COUNTED = r"[一两二三四五六\d][个件双只台本条把支盏]"
NEXT_COUNTED = re.compile(rf"(?:和|跟|再?[加来]|还有)(?={COUNTED})")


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
    return parts if len(parts) > 1 and re.search(COUNTED, parts[0]) else NEXT_PRODUCT.split(text)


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
    return bool(JOINER.match(clause)) and not clause.lower().startswith("but")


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
