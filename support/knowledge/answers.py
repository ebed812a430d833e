"""Picks the one passage that answers a question, or declines. Claude does not need it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from orders.records import Product
from orders.search.chinese import is_chinese
from orders.search.corpus import Listed
from orders.search.retriever import search
from support.knowledge.candidates import Candidate, Weights, chances_of, find_candidates
from support.knowledge.passages import Passage, close_passages, product_passages
from support.knowledge.sentences import LONGEST_QUOTE, split_sentences
from support.knowledge.wording import wordings_of
from support.models.help import IndexedParagraph

# Each is a chance that the passage answers.
WORTH_OFFERING = 0.1
UNRANKED = 0.5
CLEAR = 0.7  # from here on it is quoted, and may overrule the intent classifier
CLOSE = CLEAR - 0.01  # the most that a request, or a question about their own thing, can score

RUNNER_UP = 0.25  # of the best one's chance
NEAR = 0.85  # of the best passage's score
PRODUCT_FIRST = 1.3  # without it, a product's short facts would lose to any article
PRODUCTS = 4  # how many are looked at
MAYBES = 3

# An article on cancelling fits "cancel my order" well, so fit alone must not make an answer clear.
ASKING = re.compile(r"^(?:wh\w+|how|do|does|is|are|can|could|will|would|any)\b|\?")
THEIR_OWN = re.compile(r"\b(?:my|mine|our|me|this|these|those)\b|\d{4}")
GET_IN_TOUCH = re.compile(
    r"\b(?:contact|e-?mail|write to|message|tell|send|call) (?:us|our)\b|let us know|get in touch"
    r"|reach out|联系我们|联系客服",
    re.I,
)


@dataclass(frozen=True)
class Answer:
    passage: Passage
    score: float  # from 0 to 1


def find_answer(question: str, products: Sequence[Product] = ()) -> Answer | None:
    """Return the best passage of the articles and of these products, or None if none answers.

    Only a general question can score CLEAR: not a statement, or a question about "my" or "this" thing.
    The last line of `question` chooses the passage's gist, so an earlier question can lead up to it.
    """
    products = products[:PRODUCTS]
    if is_chinese(question):
        return _unranked(question, products)
    wordings = wordings_of(question)
    answers = [answer for each in wordings if (answer := choose(find_candidates(each, products)))]
    if not answers:
        return _unranked(question, products)
    best = max(answers, key=lambda answer: answer.score)
    is_general = ASKING.search(wordings[0]) and not THEIR_OWN.search(wordings[0])
    passage = _with_gist(best.passage, question.strip().rpartition("\n")[2])
    return _answer(passage, best.score if is_general else min(best.score, CLOSE))


def choose(candidates: Sequence[Candidate], weights: Weights | None = None) -> Answer | None:
    """Quote the likeliest, and with it a runner-up from the same source if the two are short."""
    if not candidates:
        return None
    sentences = [each.sentence for each in candidates]
    chances = chances_of(candidates, weights)
    ranked = sorted(zip(chances, sentences, strict=True), key=lambda pair: -pair[0])
    (chance, best), lines = ranked[0], ranked[0][1].lines
    for its_chance, other in ranked[1:2]:
        both = [*dict.fromkeys([*lines, *other.lines])]
        is_near = its_chance >= RUNNER_UP * chance and other.source == best.source
        if is_near and len("\n".join(both)) <= LONGEST_QUOTE:
            chance, lines = chance + its_chance, both
    if chance < CLEAR:
        return None
    return _answer(best.passage.model_copy(update={"text": "\n".join(lines)}), chance)


def find_maybes(question: str) -> list[Passage]:
    """Return up to three passages that may answer, likeliest first. Each one's gist names it."""
    candidates = [] if is_chinese(question) else find_candidates(wordings_of(question)[0], ())
    ranked = sorted(zip(chances_of(candidates), candidates, strict=True), key=lambda pair: -pair[0])
    maybes: dict[str, Passage] = {}
    for chance, each in ranked:
        name, passage, lines = each.sentence.name, each.sentence.passage, each.sentence.lines
        if known := maybes.get(name):  # paragraphs under one heading go together
            if known.slug != passage.slug:
                continue
            lines = [*dict.fromkeys("\n".join([known.text, *lines]).splitlines())]
        elif chance < WORTH_OFFERING or len(maybes) == MAYBES:
            continue
        maybes[name] = passage.model_copy(update={"text": "\n".join(lines), "gist": name})
    return list(maybes.values())


def refers_to_staff(passage: Passage) -> bool:
    """Whether it tells the customer to get in touch, which they have just done."""
    return not passage.from_product and bool(GET_IN_TOUCH.search(passage.text))


def _with_gist(passage: Passage, question: str) -> Passage:
    corpus = Listed([IndexedParagraph.of("", each.text) for each in split_sentences(passage)])
    best = search(corpus, question)[:1]
    return passage.model_copy(update={"gist": best[0].entry.text}) if best else passage


def _unranked(question: str, products: Sequence[Product]) -> Answer | None:
    """The search's own best, for Chinese and for a product's terse facts. It is never clear."""
    passages = [p for p in close_passages(question) if is_chinese(question) or is_chinese(p.text)]
    for product in products:
        passages += product_passages(product, question)
    if not passages:
        return None
    best = max(passages, key=lambda p: p.score * (PRODUCT_FIRST if p.from_product else 1))
    # Paragraphs share their article's title, so a close second is as likely to be the answer.
    close = [p.text for p in passages[:2] if p.slug == best.slug and p.score >= NEAR * best.score]
    text = best.text if best.from_product else "\n".join(close)
    return _answer(best.model_copy(update={"text": text}), UNRANKED)


def _answer(passage: Passage, score: float) -> Answer:
    return Answer(passage.model_copy(update={"score": score}), score)
