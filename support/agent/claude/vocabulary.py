"""Denies by default: a model's sentence has to be made of its sources' words, and harmless ones."""

import re
from itertools import filterfalse

from orders.search.chinese import is_chinese
from orders.search.words import stem, words

# For advising, comparing and pointing. None of them can say that something was done.
HARMLESS = """
actually after all along already alternative although always anything around ask avoid based because
before best better between big bit both bought budget buy cheap check choice choose clear close
comfortable compare consider cost could daily day decent depend detail differ down each easy either
else enough especially even every everyday excellent except expensive fairly far feature feel few
find fine first fit found generally go good great handy heavy help here high however ideal include
instead item know last least less let light like likely limit list little long look lot loud low
main match matter may maybe mean mention might mind more most mostly must need neither nice noisy
none nor now often okay one only option order other over overall own perfect pick plenty popular
prefer price pricey probably product quiet quite range rate rather really reason recommend review
reviewer right same say second see seem several show similar since slightly small solid something
sorry sound still strong such suggest suit suitable sure tell think though three through top total
try two type under unfortunately unless until up use usual usually value want way well whereas
whether while win winner within without work worth yes yet
"""
_HARMLESS = set(map(stem, HARMLESS.split()))
OUR_BUSINESS = re.compile(r"\b(?:we|us|our|your|yours)\b")
CLOSING = re.compile(r"(?:is there )?anything else i can help(?: you)? with(?: today)?")
ADVICE = re.compile(r"\b(?:recommend|suggest|pick|choose|suits?|if you)\b")
PERSONAL = re.compile(r"\b(?:i|me|you)\b")


def strays(sentences: set[str], sources: str) -> bool:
    """A sentence about the customer or the shop may add no word. Any other may add one in three."""
    known = set(map(stem, words(sources))) | _HARMLESS
    for sentence in filterfalse(CLOSING.fullmatch, sentences):
        said = [] if is_chinese(sentence) else [w for w in words(sentence) if w.isalpha()]
        added = sum(known.isdisjoint(_stems(word)) for word in said)
        personal = PERSONAL.search(sentence) and not ADVICE.search(sentence)
        if added > (0 if personal or OUR_BUSINESS.search(sentence) else len(said) // 3):
            return True
    return False


def _stems(word: str) -> tuple[str, str]:
    """The stemmer leaves "quieter" and "quietest" alone."""
    return stem(word), stem(re.sub(r"(?:er|est)$", "", word))
