"""Text as search terms. They are made here, so that SQLite and PostgreSQL index the same ones."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from Stemmer import Stemmer

from orders.search import chinese

WORD = re.compile(r"[^\W_]+")
CONTRACTION = re.compile(r"['’](?:s|m|d|ll|re|ve)\b|\b\w+n['’]t\b")
STOP_WORDS = re.compile(
    r"a|about|also|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|had|has"
    r"|have|hello|hi|how|i|if|in|into|is|it|its|just|many|me|much|my|no|not|of|on|or|our|please"
    r"|should|so|some|take|takes|than|thanks|that|the|their|them|then|there|these|they|this|those|to|too|us"
    r"|very|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)
# Everyday words that the encoder does not connect, under the one that stands for them all.
SYNONYMS = {
    "color": "colours?|coloured",
    "grey": "gray",
    "aluminum": "aluminium",
    "t-shirt": "tshirts?|tees?",
    "sweater": "jumpers?|pullovers?",
    "backpack": "rucksacks?",
    "rain jacket": "raincoats?",
    "hat": "beanies?",
    "mug": "cups?",
    "sneakers": "trainers",
    "skillet": "frying pans?",
    "flashlight": "torch(?:es)?",
    "tv": "televisions?",
    "american express": "amex",
    "carrier": "couriers?",
    "signature": "sign for",
    "price": r"how much (?:is|are)(?: it| they| this| that)?(?=\W*$)",
    "time": r"how long(?=[^.?!]{0,60} takes?\b)",
    "material": "made (?:of|from|out of)|fabric",
    "weight": "weighs?|how heavy",
    "size": "how (?:big|large)|dimensions",
}
SYNONYM = re.compile(rf"\b(?:{'|'.join(f'({others})' for others in SYNONYMS.values())})\b")
LONGEST = 40


def plain(text: str) -> str:
    """Lower case, without accents, full-width forms or characters that a database refuses."""
    text = unicodedata.normalize("NFKD", text).casefold()
    return re.sub("[\x00\ud800-\udfff]", " ", re.sub("[\u0300-\u036f]", "", text))


def english(text: str) -> str:
    translated = chinese.translate(plain(text))
    return SYNONYM.sub(lambda other: list(SYNONYMS)[(other.lastindex or 0) - 1], translated)


def words(text: str) -> list[str]:
    found = WORD.findall(CONTRACTION.sub("", english(text)))
    return [word for word in found if len(word) <= LONGEST and not STOP_WORDS.fullmatch(word)]


def terms(text: str) -> list[str]:
    return [*map(stem, words(text)), *chinese.pairs(text)]


def without(unwanted: Container[str], text: str) -> str:
    """The text less the words, in either language, that give one of these terms."""

    def is_wanted(word: str) -> bool:
        return not any(term in unwanted for term in terms(word))

    text = chinese.RUN.sub(
        lambda run: f" {''.join(filter(is_wanted, chinese.split(run[0])))} ", plain(text)
    )
    kept = re.sub(r"[a-z\d]+", lambda word: word[0] if is_wanted(word[0]) else "", text)
    return " ".join(kept.split())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    stemmed: str = Stemmer("english", 0).stemWord(word)  # a stemmer cannot be shared by threads
    return stemmed
