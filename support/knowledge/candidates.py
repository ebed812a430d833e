"""Finds what might be quoted for a question, and weighs the signs that each one answers it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from orders.records import Product
from orders.search.chinese import is_chinese
from orders.search.corpus import Table
from orders.search.reranker import reranker_loader
from orders.search.retriever import coverage
from orders.search.typos import mend
from orders.search.vectors import embed
from support.knowledge.passages import Passage, product_facts, rank_passages, without_name
from support.knowledge.sentences import Sentence, split_sentences
from support.knowledge.topics import topic_chances
from support.knowledge.wording import without_filler
from support.models.help import IndexedParagraph

WEIGHTS = Path(__file__).with_name("weights.json")  # written by tests/benchmarks/answers
PARAGRAPHS, FACTS, QUOTES = 20, 3, 6  # how many are looked at

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Candidate:
    sentence: Sentence  # the one of its quote that is nearest to the question
    signals: dict[str, float]


def find_candidates(question: str, products: Sequence[Product]) -> list[Candidate]:
    articles = Table(IndexedParagraph.objects.all())
    mended = mend(question, articles.count)
    paragraphs = rank_passages(
        without_filler(question), PARAGRAPHS, lambda hit: not is_chinese(hit.entry.text)
    )
    found = [(mended, each) for each in _nearest(mended, paragraphs)[:QUOTES]]
    for product in products:
        # All of its facts are about it, so its name says nothing of which one answers.
        asked = without_name(question, product)
        found += [(asked, each) for each in _nearest(asked, product_facts(product))[:FACTS]]
    reranker = reranker_loader().get() if found else None
    for asked, each in found:
        text = each.sentence.in_context
        share, amount = coverage(articles, without_filler(asked), text)
        each.signals.update(share_of_words=share, amount_of_words=amount)
        if reranker:
            each.signals["reranker"] = reranker.score(f"{asked.rstrip('?')}?", text)
    return [each for _asked, each in found]


def chances_of(candidates: Sequence[Candidate], weights: Weights | None = None) -> list[float]:
    """For each, the chance that it is the answer. What they lack of 1 is the chance that none is."""
    if weights is None:
        reranked = any("reranker" in each.signals for each in candidates)
        weights = _fitted()["reranked" if reranked else "not reranked"]
    odds = [sum(weights[name] * each.signals[name] for name in weights) for each in candidates]
    return [float(chance) for chance in softmax([*odds, 0])[:-1]]


@cache
def _fitted() -> dict[str, Weights]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))


def _nearest(question: str, passages: Sequence[Passage]) -> list[Candidate]:
    """One candidate for each quote, by the signals that cost little. The most hopeful is first."""

    def hope(each: Candidate) -> float:
        return each.signals["meaning"] + each.signals["same_topic"] / 2 + each.signals["search"]

    best: dict[str, Candidate] = {}
    for each in sorted(_sentences(question, passages), key=hope, reverse=True):
        best.setdefault(each.sentence.quote, each)
    return list(best.values())


def _sentences(question: str, passages: Sequence[Passage]) -> Iterator[Candidate]:
    asked = embed(question, is_query=True)
    topics = topic_chances(asked)
    for passage in passages:
        for sentence in split_sentences(passage):
            said = embed(". ".join([*sentence.headings[-1:], sentence.text]))
            signals = {
                "constant": 1.0,
                "search": passage.score,
                "meaning": float(asked @ said),
                "same_topic": float(np.sqrt(topics @ topic_chances(said))),
                "has_topic": float(topics.sum()),
                "product_fact": float(passage.from_product and not passage.is_review),
                "review": float(passage.is_review),
            }
            yield Candidate(sentence, signals)
