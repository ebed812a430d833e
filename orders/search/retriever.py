"""The one retriever: an entry's score is half its words' BM25 and half its meaning's cosine.

Both halves run from 0 to 1 whatever else was found, so a caller can tell that nothing fits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log
from statistics import fmean
from typing import Generic

from orders.search import chinese
from orders.search.corpus import E, Listed, Table
from orders.search.models import Indexed
from orders.search.typos import mend
from orders.search.vectors import likeness, similarities, vector_of
from orders.search.words import plain, stem, terms, words

MEANING = 0.5
K1, B = 1.2, 0.75
MOST_TERMS = 64


@dataclass(frozen=True)
class Hit(Generic[E]):
    entry: E
    score: float
    meaning: float  # the score if wording counted only where the encoder cannot read
    in_title: set[str]  # the query's terms that its title has


def search(corpus: Table[E] | Listed[E], text: str) -> list[Hit[E]]:
    """Best first."""
    text = mend(plain(text), corpus.count) if corpus.size else ""
    asked = list(dict.fromkeys(terms(text)))[:MOST_TERMS]
    counts = corpus.count(asked)
    # A word that no entry has counts against them all, but most pairs of characters are not words.
    weights = {
        term: _rarity(counts.get(term, 0), corpus.size)
        for term in asked
        if term in counts or not chinese.is_chinese(term)
    }
    held = {term: weight for term, weight in weights.items() if term in counts}
    entries = corpus.candidates(text, held, sum(counts.values())) if weights else []
    if not entries:
        return []
    # The encoder reads Chinese only through the glossary, so words make up for what that lacks.
    readable = chinese.share_known(text)
    understood = chinese.share_known(text, counts)
    cosines = similarities(text, [vector_of(entry) for entry in entries])
    hits = []
    for entry, cosine, wording in zip(entries, cosines, _bm25(entries, weights), strict=True):
        meaning = readable * cosine + (understood - readable) * wording
        score = MEANING * meaning + (1 - MEANING) * understood * wording
        hits.append(Hit(entry, score, meaning, held.keys() & entry.title_terms.split()))
    return sorted(hits, key=lambda hit: -hit.score)


def coverage(corpus: Table[E] | Listed[E], query: str, text: str) -> tuple[float, float]:
    """How much of the query the text speaks of: as a share, and in words. Rare words count most.

    A word that the text lacks counts as far as the text has one like it: "postage" for "delivery".
    """
    asked = list(dict.fromkeys(words(mend(plain(query), corpus.count))))[:MOST_TERMS]
    said = words(text)
    stems, counts = set(map(stem, said)), corpus.count(set(map(stem, asked)))
    shares = [1 if stem(word) in stems else likeness(word, said) for word in asked]
    weights = [_rarity(counts.get(stem(word), 0), corpus.size) for word in asked]
    share = fmean(shares, weights) if asked else 0
    return share, share * sum(weights) / _rarity(0, corpus.size)


def _rarity(count: int, size: int) -> float:
    return log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))


def _bm25(entries: Sequence[Indexed], weights: Mapping[str, float]) -> list[float]:
    """As a share of the most that an entry could score."""
    bags = [entry.bag for entry in entries]
    usual, most = fmean(bag.total() for bag in bags) or 1, sum(weights.values())
    scores = []
    for bag in bags:
        damping = K1 * (1 - B + B * bag.total() / usual)
        scores.append(sum(w * bag[t] / (bag[t] + damping) for t, w in weights.items()) / most)
    return scores
