"""Plays one message, and reads its reply."""

import json

from support.simulation import Script, play

NO_ANSWER = (
    "bring in a person",
    "ask a person",
    "didn't catch that",
    "not sure I understood",
    "couldn't find anything",
)
QUOTES = ("From our help article", "Source: ")


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def say(text, customer=None):
    return play(Script(id=0, customer=customer, turns=[text]))["turns"][0]


def plain(text):
    return "".join(filter(str.isalnum, text.casefold()))


def declines(turn):
    """A quote is given as an answer, even if a person is offered after it."""
    if any(words in turn["reply"] for words in QUOTES):
        return False
    return bool(turn["handoff"]) or any(words in turn["reply"] for words in NO_ANSWER)
