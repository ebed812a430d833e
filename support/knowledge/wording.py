"""Tidies a customer's question before the articles are searched for it."""

import re

from orders.search.corpus import Table
from orders.search.words import plain, stem
from support.models.help import IndexedParagraph

# Words that no article has, and that would count against them all.
FILLER = re.compile(
    r"\b(?:ok(?:ay)?|hey|hiya|hm+|um+|pls|plz|btw|thx|guys|(?:my|your|our)sel(?:f|ves)|anything"
    r"|something|possible|able|wondering|actually|really|still|usually|quick question)\b"
)
LOOKING_AFTER = re.compile(r"\blook(?:ing)? after\b")  # neither of its words means that
EU_MEMBER = re.compile(
    r"\b(?:austria|belgium|bulgaria|croatia|cyprus|czechia|denmark|estonia|finland|france|germany"
    r"|greece|hungary|(?<!northern )ireland|italy|latvia|lithuania|luxembourg|malta|netherlands"
    r"|holland|poland|portugal|romania|slovakia|slovenia|spain|sweden)\b"
)
SHORTHAND = {"u": "you", "ur": "your", "im": "i'm", "whats": "what's", "dont": "don't"}


def wordings_of(message: str) -> list[str]:
    """The whole message, and its last question alone, which the story around it may drown."""
    text = re.sub(r"\w+", lambda word: SHORTHAND.get(word[0], word[0]), plain(message))
    text = " ".join(LOOKING_AFTER.sub("care for", text).split())
    text = _with_its_region(text)
    asked = [part for part in re.split(r"(?<=[.!?]) ", text) if part.endswith("?")]
    # A short one, such as "how much?", means nothing without the rest.
    return list(dict.fromkeys([text, *[part for part in asked if len(part.split()) > 3][-1:]]))


def without_filler(question: str) -> str:
    """For matching words. The models read a whole sentence better."""
    return " ".join(FILLER.sub("", question).split())


def _with_its_region(question: str) -> str:
    """Articles list "the EU", so they are asked about that unless they name the member itself."""
    for word in EU_MEMBER.findall(question):
        named = Table(IndexedParagraph.objects.all()).count([stem(word), "eu"])
        if "eu" in named and stem(word) not in named:
            question = question.replace(word, "eu")
    return question
