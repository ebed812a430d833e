"""Picks the one passage that answers a question, or declines. Claude does not need it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from orders.records import Product
from orders.search.chinese import is_chinese
from orders.search.corpus import Listed, Table
from orders.search.reranker import reranker_loader
from orders.search.retriever import coverage, search
from orders.search.typos import mend
from orders.search.words import plain, stem
from support.knowledge.passages import (
    Passage,
    close_passages,
    product_facts,
    product_passages,
    rank_passages,
    without_name,
)
from support.knowledge.sentences import Sentence, split_sentences
from support.models.help import IndexedParagraph

# Set with tests/benchmarks/answers, for the default models.
ANSWERS = 0.43
CLEAR = 0.5  # from here on, an answer may overrule the intent classifier
ABOUT_THE_PRODUCT = 0.12  # added to the shop's own facts about a product that was asked about
CLOSE = CLEAR - 0.01  # the most that a request, or a question about their own thing, can score
AS_GOOD = 0.03  # a runner-up from the same article is quoted too, if it is this close
PER_LOGIT = 1 / 150  # what the reranker adds to a score
BEST_LOGIT, USUAL_LOGIT = 10, -5  # the second stands in while there is no reranker
NEAR = 0.85  # of the best passage's score
PRODUCT_FIRST = 1.3  # without it, a product's short facts would lose to any article

PARAGRAPHS, SENTENCES, RERANKED, PRODUCTS = 10, 8, 4, 4  # how many each step looks at
# Words that no article has, and that would count against them all.
FILLER = re.compile(
    r"\b(?:ok(?:ay)?|hey|hiya|hm+|um+|pls|plz|btw|thx|guys|(?:my|your|our)sel(?:f|ves)|anything"
    r"|something|possible|able|wondering|actually|really|still|usually|quick question)\b"
)
# An article on cancelling fits "cancel my order" well, so fit alone must not make an answer clear.
ASKING = re.compile(r"^(?:wh\w+|how|do|does|is|are|can|could|will|would|any)\b|\?")
THEIR_OWN = re.compile(r"\b(?:my|mine|our|me|this|these|those)\b|\d{4}")
GET_IN_TOUCH = re.compile(
    r"\b(?:contact|e-?mail|write to|message|tell|send|call) (?:us|our)\b|let us know|get in touch"
    r"|reach out|联系我们|联系客服",
    re.I,
)
LOOKING_AFTER = re.compile(r"\blook(?:ing)? after\b")  # neither of its words means that
EU_MEMBER = re.compile(
    r"\b(?:austria|belgium|bulgaria|croatia|cyprus|czechia|denmark|estonia|finland|france|germany"
    r"|greece|hungary|(?<!northern )ireland|italy|latvia|lithuania|luxembourg|malta|netherlands"
    r"|holland|poland|portugal|romania|slovakia|slovenia|spain|sweden)\b"
)
SHORTHAND = {"u": "you", "ur": "your", "im": "i'm", "whats": "what's", "dont": "don't"}


@dataclass(frozen=True)
class Answer:
    passage: Passage
    score: float  # from 0 to 1


@dataclass(frozen=True)
class Match:
    sentence: Sentence
    score: float


def find_answer(question: str, products: Sequence[Product] = ()) -> Answer | None:
    """Return the best passage of the articles and of these products, or None if none answers.

    Only a general question can score CLEAR: not a statement, or a question about "my" or "this" thing.
    The last line of `question` chooses the passage's gist, so an earlier question can lead up to it.
    """
    products = products[:PRODUCTS]
    if is_chinese(question):
        return _unranked(question, products)
    wordings = _wordings(question)
    answers = [answer for each in wordings if (answer := _in_english(each, products))]
    if not answers:
        return _unranked(question, products)
    best = max(answers, key=lambda answer: answer.score)
    is_general = ASKING.search(wordings[0]) and not THEIR_OWN.search(wordings[0])
    passage = _with_gist(best.passage, question.strip().rpartition("\n")[2])
    return _answer(passage, best.score if is_general else min(best.score, CLOSE))


def refers_to_staff(passage: Passage) -> bool:
    """Whether it tells the customer to get in touch, which they have just done."""
    return not passage.from_product and bool(GET_IN_TOUCH.search(passage.text))


def _with_gist(passage: Passage, question: str) -> Passage:
    corpus = Listed([IndexedParagraph.of("", each.text) for each in split_sentences(passage)])
    best = search(corpus, question)[:1]
    return passage.model_copy(update={"gist": best[0].entry.text}) if best else passage


def _wordings(message: str) -> list[str]:
    """The whole message, and its last question alone, which the story around it may drown."""
    text = re.sub(r"\w+", lambda word: SHORTHAND.get(word[0], word[0]), plain(message))
    text = " ".join(LOOKING_AFTER.sub("care for", FILLER.sub("", text)).split())
    text = _with_its_region(text)
    asked = [part for part in re.split(r"(?<=[.!?]) ", text) if part.endswith("?")]
    # A short one, such as "how much?", means nothing without the rest.
    return list(dict.fromkeys([text, *[part for part in asked if len(part.split()) > 3][-1:]]))


def _with_its_region(question: str) -> str:
    """Articles list "the EU", so they are asked about that unless they name the member itself."""
    for word in EU_MEMBER.findall(question):
        named = Table(IndexedParagraph.objects.all()).count([stem(word), "eu"])
        if "eu" in named and stem(word) not in named:
            question = question.replace(word, "eu")
    return question


def _in_english(question: str, products: Sequence[Product]) -> Answer | None:
    articles = Table(IndexedParagraph.objects.all())
    paragraphs = rank_passages(question, PARAGRAPHS, lambda hit: not is_chinese(hit.entry.text))
    matches = list(_match(question, paragraphs, articles))
    for product in products:
        matches += [
            Match(each.sentence, each.score + ABOUT_THE_PRODUCT * _is_own_fact(each.sentence))
            for each in _match(without_name(question, product), product_facts(product))
        ]
    hopeful = [match for match in matches if match.score + BEST_LOGIT * PER_LOGIT >= ANSWERS]
    if not hopeful:
        return None
    ranked = _rerank(mend(question, articles.count), _best_first(hopeful)[:RERANKED])
    if (score := ranked[0].score) < ANSWERS:
        return None
    return _answer(_quote([m.sentence for m in ranked if m.score >= score - AS_GOOD]), score)


def _is_own_fact(sentence: Sentence) -> bool:
    return not sentence.passage.is_review


def _match(
    question: str, passages: Sequence[Passage], whole: Table[IndexedParagraph] | None = None
) -> Iterator[Match]:
    """Score the best sentence of each paragraph or row. `whole` says which words are rare."""
    sentences = {(s.subject, s.text): s for each in passages for s in split_sentences(each)}
    corpus = Listed([IndexedParagraph.of(*key) for key in sentences])
    seen = set()
    for hit in search(corpus, question)[:SENTENCES]:
        sentence = sentences[hit.entry.title, hit.entry.text]
        if sentence.quote not in seen:
            seen.add(sentence.quote)
            covered = coverage(whole or corpus, question, sentence.in_context)
            yield Match(sentence, fmean([hit.score, hit.meaning, covered]))


def _rerank(question: str, matches: Sequence[Match]) -> list[Match]:
    reranker, asked = reranker_loader().get(), f"{question.rstrip('?')}?"
    ranked = []
    for match in matches:
        logit = reranker.score(asked, match.sentence.in_context) if reranker else USUAL_LOGIT
        ranked.append(Match(match.sentence, match.score + logit * PER_LOGIT))
    return _best_first(ranked)


def _best_first(matches: Sequence[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match.score)


def _quote(equals: Sequence[Sentence]) -> Passage:
    """The first, with the other rows of its table or else one more paragraph of its source."""
    best = equals[0].passage
    if rows := [each for each in equals[1:] if each.passage == best]:
        chosen = [equals[0], *rows]
    else:
        source = (best.slug, best.title)
        chosen = [each for each in equals if (each.passage.slug, each.passage.title) == source][:2]
    lines = dict.fromkeys(line for each in chosen for line in (*each.headings, each.quote))
    return best.model_copy(update={"text": "\n".join(lines)})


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
    return _answer(best.model_copy(update={"text": text}), ANSWERS)


def _answer(passage: Passage, score: float) -> Answer:
    score = min(score, 1)
    return Answer(passage.model_copy(update={"score": score}), score)
