"""Turns a customer's message into commands, without a language model."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from orders.records import Reason
from support.agent.commands import SURE, Command, Intent, Situation
from support.agent.embedded import clauses
from support.agent.embedded.classifier import plain
from support.agent.embedded.encoder import Encoder, Floats
from support.agent.embedded.intents import NOT_REQUESTS, Guess, best_guess, family_of
from support.agent.embedded.values import fill
from support.agent.embedded.weights import EXAMPLES, load_classifier

MAX_CHARACTERS = 8000


class EmbeddedReader:
    """Loads cached weights, or trains and caches them. Safe across threads once it is built."""

    def __init__(self, *, encoder_name: str, cache_dir: Path, examples: Path = EXAMPLES) -> None:
        self.encoder = Encoder(encoder_name)
        self._intents = load_classifier(examples, self.encoder, cache_dir)
        self._reasons = load_classifier(examples / "reasons", self.encoder, cache_dir)

    def read(self, text: str, situation: Situation) -> list[Command]:
        """One command for each request, in the customer's order. Never empty."""
        text = unicodedata.normalize("NFKC", text)[:MAX_CHARACTERS].replace("’", "'")
        text = re.sub(r"[^\S\n]+|[\x00\ud800-\udfff]", " ", text).strip()
        if not any(map(str.isalnum, text)):
            return [Command(intent=Intent.OTHER, text=text)]

        @cache
        def vector(words: str) -> Floats:
            return self.encoder.encode([words])[0]

        def guess(words: str) -> Guess:
            words = plain(clauses.trim(words))
            return best_guess(self._intents.chances(words, vector(words)))

        pieces = clauses.split(text)
        pieces = [each for each in pieces if not clauses.is_ruled_out(each)] or pieces
        commands = []
        for request in _group(pieces, guess):
            words, read = clauses.trim(request), guess(request)
            if situation.step and (read.intent == Intent.OTHER or read.confidence < 0.7):
                read = Guess(Intent.ANSWER, 1)
            reasons = self._reasons.chances(plain(words), vector(plain(words)))
            reason = max(reasons, key=reasons.__getitem__)
            commands += fill(
                Command(
                    intent=read.intent,
                    confidence=read.confidence,
                    text=words,
                    reason=Reason(reason) if reason != "none" and reasons[reason] > SURE else None,
                ),
                situation,
            )
        return commands


def _group(pieces: list[str], guess: Callable[[str], Guess]) -> list[str]:
    groups, last = [""], None
    for piece in pieces:
        read = guess(piece)
        if read.confidence > 0.8 and read.intent not in NOT_REQUESTS:
            if last and family_of(read.intent) != last:
                groups.append("")
            last = family_of(read.intent)
        groups[-1] += piece
    return groups
