"""Mends a query's typos into words that the collection holds."""

from collections.abc import Callable, Collection
from string import ascii_lowercase

from orders.search.vectors import encoder
from orders.search.words import WORD, stem, words

MOST_MENDED = 4

Count = Callable[[Collection[str]], dict[str, int]]


def mend(text: str, count: Count) -> str:
    """A real word is never changed: a shop without boats must not offer boots."""
    strange = [word for word in dict.fromkeys(words(text)) if _may_be_typo(word)]
    held = count({stem(word) for word in strange})
    mended = {}
    for word in [word for word in strange if stem(word) not in held][:MOST_MENDED]:
        near = {each: stem(each) for each in _one_slip_from(word)}
        counts = count(set(near.values()))
        if found := [each for each in near if near[each] in counts]:
            mended[word] = max(found, key=lambda w: (counts[near[w]], encoder().knows(w), w))
    return WORD.sub(lambda word: mended.get(word[0], word[0]), text)


def _may_be_typo(word: str) -> bool:
    spelt = word.isascii() and word.isalpha() and 4 <= len(word) <= 16
    return spelt and not any(map(encoder().knows, (word, word.removesuffix("s"))))


def _one_slip_from(word: str) -> set[str]:
    """The first letter stays, as it is seldom the wrong one: toasters are not coasters."""
    near = set()
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return near
