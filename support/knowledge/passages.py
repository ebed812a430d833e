"""Finds the passages that answer a question, in the help articles or in what is known of a product."""

import re
from collections.abc import Callable, Iterator

from django.utils.translation import gettext as _
from pydantic import Field

from orders.money import write_money
from orders.records import Product, Record
from orders.search.chinese import is_chinese
from orders.search.corpus import Listed, Table
from orders.search.retriever import Hit, search
from orders.search.words import terms, without
from support.knowledge.policy_talk import contradicts_policy
from support.models import Article, Policy
from support.models.help import IndexedParagraph

# Set on model-written questions about the demo shop, for the default encoder.
MAY_FIT = 0.05
ARTICLE_FITS = 0.34
FITS_IF_ASKED_OF_US = 0.28
SAME_SUBJECT = 0.38  # one shared word is not enough
SAME_MEANING = 0.55  # and here none is needed
PRODUCT_FITS = 0.2
OTHER_LANGUAGE = 0.8  # of its score, so that a translation wins where there is one


class Passage(Record):
    slug: str  # of the article, or the id of the product
    title: str
    text: str
    score: float = Field(0, exclude=True, repr=False)
    from_product: bool = Field(False, exclude=True, repr=False)
    is_review: bool = Field(False, exclude=True, repr=False)
    gist: str = Field("", exclude=True, repr=False)  # the one sentence that answers best


def find_passages(question: str, limit: int = 5) -> list[Passage]:
    """Paragraphs and tables that may answer, best first, for a reader that can judge them."""
    return rank_passages(question, limit, lambda hit: hit.score >= MAY_FIT, quoted=False)


def close_passages(question: str, limit: int = 3) -> list[Passage]:
    """Only the paragraphs that fit well enough to be quoted unread, best first."""
    fits = (
        FITS_IF_ASKED_OF_US if re.search(r"(?i)\b(you|your|u)\b|你们", question) else ARTICLE_FITS
    )

    def is_close(hit: Hit[IndexedParagraph]) -> bool:
        return hit.meaning >= SAME_MEANING or (hit.score >= fits and hit.meaning >= SAME_SUBJECT)

    return rank_passages(question, limit, is_close)


def rank_passages(
    question: str, limit: int, keep: Callable[[Hit[IndexedParagraph]], bool], *, quoted: bool = True
) -> list[Passage]:
    """Return the best paragraphs, in the question's language where there is one.

    One that is to be `quoted` unread must not contradict the policy.
    """
    chinese = is_chinese(question)
    fitting = [
        (hit.entry, hit.score * (1 if is_chinese(hit.entry.text) == chinese else OTHER_LANGUAGE))
        for hit in search(Table(IndexedParagraph.objects.all()), question)
        if keep(hit)
    ]
    if not fitting:
        return []
    policy = Policy.current()
    articles = Article.objects.filter(pk__in={hit.source_id for hit, _score in fitting})
    slugs = dict(articles.values_list("pk", "slug"))
    passages: dict[str, Passage] = {}
    for hit, score in sorted(fitting, key=lambda pair: -pair[1]):
        if hit.source_id not in slugs or len(passages) == limit:
            continue
        passage = Passage(slug=slugs[hit.source_id], title=hit.title, text=hit.text, score=score)
        if is_chinese(passage.text) != chinese:
            passage = _translation(passage) or passage
        if not (quoted and contradicts_policy(passage.title, passage.text, policy)):
            passages.setdefault(passage.text, passage)
    return list(passages.values())


def _translation(passage: Passage) -> Passage | None:
    """`shipping` and `shipping-zh` translate each other, if their paragraphs pair up."""
    stem = passage.slug.removesuffix("-zh")
    pair = {each.slug: each for each in Article.objects.filter(slug__in=[stem, f"{stem}-zh"])}
    own, twin = pair.pop(passage.slug, None), next(iter(pair.values()), None)
    if not (own and twin) or len(own.paragraphs) != len(twin.paragraphs):
        return None
    text = dict(zip(own.paragraphs, twin.paragraphs, strict=True)).get(passage.text)
    return (
        Passage(slug=twin.slug, title=twin.title, text=text, score=passage.score) if text else None
    )


def product_passages(product: Product, question: str, limit: int = 3) -> list[Passage]:
    """Best first, and empty when nothing fits."""
    scored = score_product_passages(product, question)
    return [passage for passage in scored if passage.score >= PRODUCT_FITS][:limit]


def score_product_passages(product: Product, question: str) -> list[Passage]:
    facts = {fact.text: fact for fact in product_facts(product)}
    corpus = Listed([IndexedParagraph.of("", text) for text in facts])
    return [
        facts[hit.entry.text].model_copy(update={"score": hit.score})
        for hit in search(corpus, without_name(question, product))
    ]


def product_facts(product: Product) -> list[Passage]:
    """Its specifications, description and reviews, less any that contradict the policy."""
    policy, name = Policy.current(), {"product": product.title}
    reviews = {review.text for review in product.reviews}
    return [
        Passage(
            slug=product.id,
            title=source % name,
            text=text,
            from_product=True,
            is_review=text in reviews,
        )
        for source, text in _facts(product)
        if text.strip() and not contradicts_policy("", text, policy)
    ]


def _facts(product: Product) -> Iterator[tuple[str, str]]:
    specifications = _("Specifications of %(product)s")
    for name, value in product.specs.items():
        yield specifications, f"{name[:1].upper()}{name[1:]}: {value}"
    for name in dict.fromkeys(name for variant in product.variants for name in variant.options):
        values = dict.fromkeys(v.options[name] for v in product.variants if name in v.options)
        yield specifications, f"{name.capitalize()}: {', '.join(values)}"
    if prices := sorted({variant.price for variant in product.variants}):
        written = ", ".join(write_money(price, product.currency) for price in prices)
        yield specifications, _("Price: %(prices)s") % {"prices": written}
    for paragraph in re.split(r"\n\s*\n", product.description):
        yield _("Description of %(product)s"), paragraph.strip()
    for review in product.reviews:
        yield _("A review of %(product)s"), review.text


def without_name(question: str, product: Product) -> str:
    """Otherwise any passage that names the product would seem to answer. A long title lists features."""
    name = terms(re.split(r"[,(|]| - ", product.title)[0])[:6]
    rest = without(name, question)
    return rest if terms(rest) else question
