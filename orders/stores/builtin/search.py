"""Finds the built-in store's products for what a shopper says."""

from decimal import Decimal

from django.db.models import Exists, OuterRef, Subquery

from orders.models import Variant
from orders.search.corpus import Table
from orders.search.models import IndexedProduct
from orders.search.retriever import MOST_TERMS, Hit, search
from orders.search.typos import mend
from orders.search.wishes import describe_wish, is_open_ended
from orders.search.words import plain, terms

# Set on model-written searches of the demo shop, for the default encoder.
FITS = 0.3
SAME_THING = 0.52
NEAR_THE_BEST = 0.6


def rank_products(query: str, max_price: Decimal | None, limit: int) -> list[str]:
    """Ids, best first. Empty when the shop sells nothing like it."""
    if max_price is not None and is_open_ended(query):
        return _best_within(max_price, limit)
    hits = [hit for hit in score_products(query, max_price) if _fits(hit)][:limit]
    return [hit.entry.source_id for hit in hits if hit.score >= NEAR_THE_BEST * hits[0].score]


def _best_within(max_price: Decimal, limit: int) -> list[str]:
    """Return what is in stock, starting with whatever comes nearest to the budget."""
    affordable = Variant.objects.filter(product=OuterRef("source"), price__lte=max_price)
    dearest = affordable.exclude(stock__lte=0).order_by("-price").values("price")[:1]
    entries = IndexedProduct.objects.annotate(price=Subquery(dearest)).filter(price__isnull=False)
    return list(entries.order_by("-price", "source").values_list("source", flat=True)[:limit])


def score_products(query: str, max_price: Decimal | None) -> list[Hit[IndexedProduct]]:
    entries = IndexedProduct.objects.all()
    if max_price is not None:
        affordable = Variant.objects.filter(product=OuterRef("source"), price__lte=max_price)
        entries = entries.filter(Exists(affordable))
    return search(Table(entries), describe_wish(query))


def may_name_product(text: str) -> bool:
    """Whether any title has one of its words, typos aside. This needs no embedding."""
    catalogue = Table(IndexedProduct.objects.all())
    return catalogue.any_title_holds(terms(mend(plain(text), catalogue.count))[:MOST_TERMS])


def _fits(hit: Hit[IndexedProduct]) -> bool:
    # A title's last word is most often what the thing is, and counts however much else was said.
    kind = hit.entry.title_terms.rpartition(" ")[2]
    if kind in hit.in_title or hit.meaning >= SAME_THING:
        return True
    return hit.score >= FITS and (bool(hit.in_title) or hit.meaning >= FITS)
