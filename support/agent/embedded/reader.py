"""Turns a customer's message into commands, without a language model."""

import re
import unicodedata
from dataclasses import replace
from functools import cache
from pathlib import Path

from orders.order_numbers import runs_of
from orders.records import Reason
from orders.rules.delivered import REFUND_GROUNDS
from orders.search.encoder import Floats, shared_encoder
from support.agent.embedded import clauses
from support.agent.embedded.addresses import amend_address, take_address
from support.agent.embedded.answers import answers
from support.agent.embedded.classifier import plain
from support.agent.embedded.intents import HANDOFFS, NOT_REQUESTS, Guess, best_guess, in_context
from support.agent.embedded.reasons import find_reason
from support.agent.embedded.requests import CLEAR, Request, gather, settle
from support.agent.embedded.situation import SURE, Situation
from support.agent.embedded.spelling import Speller
from support.agent.embedded.stand_ins import put_back, put_stand_ins
from support.agent.embedded.values import ADDITIONAL, SHOPPING, fill, find_orders
from support.agent.embedded.weights import EXAMPLES, load_classifier
from support.agent.requests import Intent
from support.agent.utterances import Command
from support.agent.words import pattern

MAX_CHARACTERS = 8000
MAX_REFERENCE = 200  # the longest that a store can be asked about
# These take one product, so "add a mug and two kettles" is two commands.
ONE_PRODUCT = ("cart_add", "cart_remove", "wishlist")
REMEDIES = ("refund", "faulty_item", "return", "exchange", "change_items")
# These ask for no remedy, so turning one down does not end them.
LOOK_UPS = ("order_status", "late_parcel", "refund_status")
# What a request becomes when it is only asked about: before it is made, and afterwards.
IN_THEORY = {"cancel": "question"} | dict.fromkeys(
    ("refund", "faulty_item", "return", "exchange"), "return_policy"
)
IN_THE_PAST = dict.fromkeys(("refund", "return"), "refund_status") | dict.fromkeys(
    ("cancel", "shipping_address", "change_items"), "order_status"
)
# A report of a fault need only be this likely when the second classifier has found the fault.
LIKELY = 0.35
HESITATION = re.compile(rf"(?:\W|{pattern('answers.hesitation')})*", re.I)
ABOUT_AN_ORDER = re.compile(rf"{pattern('orders.mention')}|\d{{4}}", re.I)
NAMES_AN_ITEM = re.compile(pattern("items.named_before"))


class EmbeddedReader:
    """Loads cached weights, or trains and caches them. Safe across threads once it is built."""

    def __init__(self, *, encoder_name: str, cache_dir: Path, examples: Path = EXAMPLES) -> None:
        self.encoder = shared_encoder(encoder_name)
        self._intents = load_classifier(examples, self.encoder, cache_dir)
        self._reasons = load_classifier(examples / "reasons", self.encoder, cache_dir)
        words = self._intents.common_words() + self._reasons.common_words()
        self._speller = Speller(words, self.encoder.knows)

    def read(self, text: str, situation: Situation) -> list[Command]:
        """One command for each request, in the customer's order. Never empty."""
        text, situation = self._with_stand_ins(text, situation)
        return [_as_typed(command, situation) for command in self._read(text, situation)]

    def may_name_order(self, text: str, *, expected: bool) -> bool:
        """False for most messages, whose reading then needs no look at the customer's orders.

        Where an order is `expected`, even a rare word may be its number.
        """
        if re.search(r"\d|#|[A-Z]{3}", text := _tidy(text)):
            return True
        words = (word for word in runs_of(text) if len(word) > 2)
        return not all(map(self._speller.is_everyday if expected else self._speller.is_word, words))

    def share_known(self, words: list[str]) -> float:
        """How many of these words are English, from 0 to 1."""
        mended = list(map(self._speller.mend, words))
        # The encoder knows the names of goods, but also short words of other languages.
        rare = [word for word in mended if not self._speller.is_everyday(word)]
        return 1 - sum(len(word) < 5 or not self.encoder.knows(word) for word in rare) / len(words)

    def find_references(self, text: str, situation: Situation) -> list[str]:
        """Those beyond doubt, as they were typed: they are real, or are called an order."""
        text, situation = self._with_stand_ins(text, situation)
        found = find_orders(text, situation, likely=False)
        return [situation.stand_ins.get(code, code) for code in found]

    def names_only_goods(self, code: str, text: str, situation: Situation) -> bool:
        """Whether what was taken for an order is, in this text, a product or a postcode."""
        runs, labelled = runs_of(code), "".join(runs_of(code)) in situation.terms
        typed = "".join(runs) in "".join(runs_of(text))
        return (
            labelled and typed and runs not in map(runs_of, self.find_references(text, situation))
        )

    def _with_stand_ins(self, text: str, situation: Situation) -> tuple[str, Situation]:
        text, stand_ins = put_stand_ins(_tidy(text), situation, self._speller)
        return text, replace(situation, stand_ins=stand_ins) if stand_ins else situation

    def _read(self, text: str, situation: Situation) -> list[Command]:
        if not any(map(str.isalnum, text)):
            return [Command(intent=Intent.OTHER, text=text)]

        amended = amend_address(situation.address, text) if situation.address else None
        if amended and not find_orders(text, situation, likely=False):
            return [Command(intent=Intent.ANSWER, text=text, address=amended)]

        pieces = clauses.split(text)
        declined = "".join(filter(clauses.declines, pieces))
        excluded = any(map(clauses.excludes, pieces))
        kept = clauses.wanted(pieces)
        if excluded and HESITATION.fullmatch("".join(kept)):
            kept = []
        commands = self._read_clauses(kept, situation) if kept else []

        if declined and all(_asks_nothing(command) for command in commands):
            if kept and clauses.is_question(kept[-1]) and not situation.step:
                return [Command(intent="question", text=clauses.trim("".join(kept)))]
            if situation.workflow in LOOK_UPS and kept:
                return [Command(intent=Intent.ANSWER, text=clauses.trim("".join(kept)))]
            return [Command(intent=Intent.NEVER_MIND, text=text)]
        if not commands:
            # Any value here would name the very thing that is ruled out.
            about_order = situation.step == "order" or ABOUT_AN_ORDER.search(text)
            if situation.step == "confirm" and not about_order:
                return [Command(intent=Intent.NEVER_MIND, text=text)]
            which = "other" if about_order else None
            return [Command(intent=Intent.ANSWER, text=text, which_order=which)]
        if declined or excluded:
            commands = [each.model_copy(update={"everything": False}) for each in commands]
        return _resolve_it(commands, find_orders(declined, situation))

    def _read_clauses(self, pieces: list[str], situation: Situation) -> list[Command]:
        after = "" if situation.step else situation.after  # an open question says more

        @cache
        def prepare(words: str) -> tuple[str, Floats]:
            words = self._speller.mend(plain(clauses.trim(words)))
            return words, self.encoder.encode([words])[0]

        @cache
        def guess(words: str) -> Guess:
            return best_guess(in_context(self._intents.chances(*prepare(words)), after))

        def guess_reason(words: str) -> Guess:
            return best_guess(self._reasons.chances(*prepare(words)))

        if situation.step and pieces[1:] and _gives_up(guess(pieces[0])):
            rest = self._read_clauses(pieces[1:], replace(situation, workflow=None, step=None))
            if all(_is_another_matter(each, situation) for each in rest):
                return [Command(intent=Intent.NEVER_MIND, text=clauses.trim(pieces[0])), *rest]

        requests = gather(pieces, guess, situation)
        if len(requests) > 1 and not any(_hands_off(each.guess) for each in requests):
            # A threat or an injury may show only when the clauses are read together.
            whole = Request(pieces)
            requests = [whole] if _hands_off(guess(whole.text)) else requests

        commands = []
        for request in requests:
            read = _unless_only_asked(request, settle(request, guess(request.text)))
            answer = Command(
                intent=Intent.ANSWER,
                text=clauses.trim(request.text),
                additional=bool(ADDITIONAL.search(request.text)),
                reason=find_reason(request.pieces, guess_reason),
            )
            if situation.step:
                filled = fill(answer, situation)
                if answers(situation, read, filled[0]):
                    commands += filled
                    continue
            elif read.intent == Intent.ANSWER and _asks_about_a_product(request, situation):
                read = Guess("question", max(read.confidence, SURE))
            if read.intent == "faulty_item" and answer.reason is Reason.CHANGED_MIND:
                answer = answer.model_copy(update={"reason": None})  # they disagree, so ask
            faulty = read.intent == "faulty_item" and answer.reason in REFUND_GROUNDS
            if faulty and read.confidence >= LIKELY:
                read = Guess(read.intent, max(read.confidence, SURE))
            if read.intent in ("shipping_address", Intent.ANSWER) and take_address(request.text)[0]:
                read = Guess(read.intent, max(read.confidence, CLEAR))  # its place names only blur
            update = {
                "intent": str(read.intent),
                "confidence": read.confidence,
                "also_likely": list(read.also_likely) if read.confidence < SURE else [],
            }
            parts = (
                clauses.split_products(answer.text) if read.intent in ONE_PRODUCT else [answer.text]
            )
            for part in parts:
                commands += fill(answer.model_copy(update={**update, "text": part}), situation)
        return commands


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])[:MAX_CHARACTERS]
    return re.sub(r"(?:[^\S\n]|[\x00\ud800-\udfff])+", " ", text.replace("’", "'")).strip()


def _as_typed(command: Command, situation: Situation) -> Command:
    """The command with no stand-ins, and with its order's real number if just one matches."""
    typed = dict(situation.stand_ins)
    # Order LAMP-1001 says nothing about which item is meant.
    in_words = typed if command.intent in SHOPPING else dict.fromkeys(typed, "")
    order = command.order and typed.get(command.order, command.order)
    if order:
        real = situation.numbers.match(order)
        order = real[0] if len(real) == 1 else order.upper()[:MAX_REFERENCE]
    if address := command.address:
        address = address.model_copy(update={k: put_back(v, typed) for k, v in address})
    return command.model_copy(
        update={
            "order": order,
            "address": address,
            "text": put_back(command.text, typed),
            "item": put_back(command.item, in_words),
            "wanted": put_back(command.wanted, typed),
            "coupon": command.coupon and put_back(command.coupon, typed),
        }
    )


def _resolve_it(commands: list[Command], orders: list[str]) -> list[Command]:
    """In "don't cancel 1002, just tell me where it is", "it" is the order named before."""
    resolved = []
    for command in commands:
        # Chinese leaves the pronoun out, and a look-up is harmless if this guesses wrong.
        implied = command.which_order is None and command.intent == "order_status"
        if command.order:
            orders = [command.order]
        # With a reason, "it" is the item: "cancel 1002 and refund the lamp, it broke".
        elif len(orders) == 1 and (command.which_order == "same" or implied) and not command.reason:
            command = command.model_copy(update={"order": orders[0], "which_order": None})
        resolved.append(command)
    return resolved


def _unless_only_asked(request: Request, read: Guess) -> Guess:
    if any(map(clauses.demands, request.pieces)):
        return read
    for asks, instead in ((clauses.supposes, IN_THEORY), (clauses.checks_up, IN_THE_PAST)):
        if read.intent in instead and any(map(asks, request.pieces)):
            return Guess(instead[read.intent], read.confidence)
    return read


def _asks_about_a_product(request: Request, situation: Situation) -> bool:
    """In "the second one, is it backlit", only the first half sounds like an answer."""
    return situation.after == "search" and any(map(clauses.is_question, request.pieces))


def _gives_up(guess: Guess) -> bool:
    return guess.intent == Intent.NEVER_MIND and guess.confidence >= CLEAR


def _is_another_matter(command: Command, situation: Situation) -> bool:
    """After "never mind", another remedy for the same goods only corrects the task."""
    if command.intent == situation.workflow or command.intent in REMEDIES:
        return False
    if command.intent in NOT_REQUESTS - {Intent.OTHER}:
        return False
    return not _asks_nothing(command) or clauses.demands(command.text)


def _hands_off(guess: Guess | None) -> bool:
    return guess is not None and guess.intent in HANDOFFS and guess.confidence >= CLEAR


def _asks_nothing(command: Command) -> bool:
    named = command.order or command.wanted or NAMES_AN_ITEM.match(command.item.lower())
    if command.intent == Intent.ANSWER and named:
        return False
    return command.intent in NOT_REQUESTS or command.confidence < SURE
