"""Gathers a message's clauses into the separate things that it asks for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from orders.search.chinese import is_chinese
from support.agent import words
from support.agent.embedded import clauses
from support.agent.embedded.intents import CHATTER, HANDOFFS, NOT_REQUESTS, Guess, family_of
from support.agent.embedded.situation import SURE, Situation
from support.agent.embedded.values import ADDITIONAL, find_orders, is_correction
from support.agent.requests import Intent

# A clause is read without its neighbours, so it must be clearer than a whole message need be.
CLEAR = 0.8
VERY_CLEAR = 0.93
ORDER_LABEL = re.compile(words.fill("^{orders.noun} "), re.I)
ASIDE = re.compile(words.pattern("clauses.aside"), re.I)
LAST_PURCHASE = re.compile(words.pattern("clauses.last_purchase"), re.I)
NEXT_IN_LIST = re.compile(words.pattern("clauses.next_in_list"))

# Beside one of these requests, those intents only say why or how: "it broke, send a new one".
EXPLAINED_BY = {
    "refund": {"faulty_item", "late_parcel"},
    "return": {"faulty_item", "refund", "change_items"},
    "exchange": {"faulty_item", "return", "search", "change_items"},
    "change_items": {"search", "faulty_item"},
    "cancel": {"late_parcel", "refund", "change_items", "faulty_item"},
    "refund_status": {"return", "cancel", "refund"},
    "search": {"faulty_item"},
    "return_policy": {"return", "refund", "exchange"},
    "late_parcel": {"order_status", "exchange"},
    "order_status": {"account_help"},
    "needs_staff": {"faulty_item", "question", "refund", "coupon", "cart_add", "late_parcel"},
    "human": {"are_you_human", "faulty_item", "late_parcel"},
}


@dataclass
class Request:
    pieces: list[str] = field(default_factory=list)
    guess: Guess | None = None  # of its clearest clause
    borrowed: bool = False  # "... and the lamp from 1002" takes its intent from the one before

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def gather(pieces: list[str], guess: Callable[[str], Guess], situation: Situation) -> list[Request]:
    asked = situation.step is not None  # and then an answer may precede a request
    requests = [Request()]
    for piece in pieces:
        last, read = requests[-1], guess(piece)
        clear = read.confidence >= CLEAR and read.intent not in NOT_REQUESTS
        clear = clear and (read.intent in HANDOFFS or not clauses.is_background(piece))
        if last.guess and _turns_to_another_order(last, piece, read if clear else None, situation):
            requests.append(Request([piece], read if clear else last.guess, borrowed=not clear))
        elif last.guess and not clear and _is_an_aside(last, piece):
            requests.append(Request([piece], Guess("question", SURE), borrowed=True))
        elif not clear or (last.guess and _continues_a_list(piece, read)):
            last.pieces.append(piece)
        elif (
            _stands_apart(last, piece, read)
            or _adds_a_question(last, piece, read, guess)
            or (asked and _follows_an_answer(last, piece, guess))
        ):
            requests.append(Request([piece], read))
        else:
            last.pieces.append(piece)
            if not last.guess or _explains(last.guess, read):
                last.guess = read
    return requests


def settle(request: Request, whole: Guess) -> Guess:
    """Chooses between the reading of a request's whole text and that of its clearest clause."""
    part = request.guess
    if not part:
        return whole
    if request.borrowed:
        return part
    if whole.intent in family_of(part.intent) and not _explains(whole, part):
        return Guess(whole.intent, max(whole.confidence, part.confidence))
    if whole.confidence < SURE or _explains(whole, part):
        return part
    if whole.intent in HANDOFFS or _explains(part, whole):
        return whole
    # Pleasantries and anecdotes can outweigh the one clause that asks for something.
    pleasant = whole.intent in CHATTER and whole.intent != Intent.OTHER
    return part if pleasant or part.confidence >= max(whole.confidence, VERY_CLEAR) else whole


def _explains(why: Guess, request: Guess) -> bool:
    return why.intent in EXPLAINED_BY.get(request.intent, ())


def _turns_to_another_order(
    last: Request, piece: str, read: Guess | None, situation: Situation
) -> bool:
    before, named = find_orders(last.text, situation), find_orders(piece, situation)
    if not before or not named or set(before) & set(named) or is_correction(piece):
        return False
    if read and last.guess and read.intent != last.guess.intent:
        return True
    if read and is_correction(last.pieces[-1]) and not ADDITIONAL.search(piece):
        # "Actually no," is a clause of its own, and takes back the one before.
        return bool(find_orders(last.pieces[-1], situation)) or clauses.trim(piece) != piece.strip(
            " ,"
        )
    # In "send 1002 and 1003 to ...", the orders are a list and share all other values.
    return not ORDER_LABEL.sub("", clauses.trim(piece)).upper().lstrip("#").startswith(named[0])


def _stands_apart(last: Request, piece: str, read: Guess) -> bool:
    if not last.guess:
        return False
    if last.guess.intent not in (read.intent, "faulty_item", "late_parcel") and (
        clauses.names_another_item(piece, last.text)
    ):
        return True
    if read.intent == "cancel" != last.guess.intent and ADDITIONAL.search(piece):
        return True  # "the pan is rusty, and I also want to cancel the radio"
    if _explains(last.guess, read) or _explains(read, last.guess):
        return False
    if read.intent in family_of(last.guess.intent):
        questions = clauses.is_question(piece) and clauses.is_question(last.pieces[-1])
        return questions and read.intent in family_of("question")
    signalled = clauses.is_joined(piece) or clauses.is_question(piece) or read.intent in HANDOFFS
    # Chinese leaves the subject out, so an unsignalled clause is about the one before it.
    return signalled or (read.confidence >= VERY_CLEAR and not is_chinese(piece))


def _adds_a_question(last: Request, piece: str, read: Guess, guess: Callable[[str], Guess]) -> bool:
    """A letter may have no clear clause before "and also whether...", yet be a request as a whole."""
    if last.guess or not last.pieces or read.intent != "question" or not ADDITIONAL.search(piece):
        return False
    before = guess(last.text)
    return before.confidence >= SURE and before.intent not in NOT_REQUESTS | family_of("question")


def _is_an_aside(last: Request, piece: str) -> bool:
    """A question about the shop's own trade is seldom clear to the classifier."""
    return bool(ASIDE.match(piece) or (ASIDE.match(last.pieces[-1] + piece) and not last.borrowed))


def _continues_a_list(piece: str, read: Guess) -> bool:
    """Alone, "running shoes" is a search and "phone number" asks for ours. After "and", neither."""
    if read.intent == "order_status" and LAST_PURCHASE.match(piece):
        return True
    listed = NEXT_IN_LIST.match(piece.lower()) and read.intent in ("account", Intent.HUMAN)
    return clauses.is_noun_phrase(piece) and (listed or read.intent in ("search", "question"))


def _follows_an_answer(last: Request, piece: str, guess: Callable[[str], Guess]) -> bool:
    if last.guess or not last.pieces:
        return False
    before = guess(last.text)
    if before.intent == Intent.NEVER_MIND and before.confidence >= CLEAR:
        return clauses.is_question(piece)
    return clauses.is_joined(piece) and before.intent == Intent.ANSWER
