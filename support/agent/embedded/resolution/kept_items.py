"""Finds the items that a customer names only to leave them out: "I'm keeping the mug"."""

import re
from collections.abc import Iterator, Sequence

from orders.records import Line
from support.agent import words
from support.agent.embedded.clauses import excludes, split
from support.agent.embedded.matching import named_goods
from support.agent.embedded.paraphrases import titles_shortened

KEPT, TAKEN_OFF, ONLY = (
    [re.compile(each, re.I) for each in words.listed(f"items.{name}")]
    for name in ("kept", "taken_off", "only")
)
NOT = re.compile(words.pattern("negation.not"), re.I)


def left_out(text: str, *, listed: bool) -> list[str]:
    """Return the words for what is not meant. `listed` says that the items were read back."""
    ruled_out = filter(excludes, split(text))
    return [*_phrases(text, KEPT + TAKEN_OFF if listed else KEPT), *ruled_out]


def kept_lines(lines: Sequence[Line], text: str, *, listed: bool) -> list[Line]:
    """Words that fit several lines leave none of them out."""
    groups = (group for each in left_out(text, listed=listed) for group in _named(lines, each))
    return [line for group in groups if len({ln.label for ln in group}) == 1 for line in group]


def only_lines(lines: Sequence[Line], text: str) -> list[list[Line]]:
    """As in "just the lamp"."""
    return _named(lines, " ".join(_phrases(text, ONLY)))


def _named(lines: Sequence[Line], phrase: str) -> list[list[Line]]:
    return named_goods(lines, " ".join([phrase, *titles_shortened(lines, phrase)]))


def _phrases(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[str]:
    text = text.replace("’", "'")
    for pattern in patterns:
        for found in pattern.finditer(text):
            clause = split(text[: found.start(1)])[-1]
            if not NOT.search(clause):  # "I don't want to keep the mug"
                yield found[1]
