"""Finds products by the words in their title, category, options and description."""

import re
from decimal import Decimal
from functools import reduce
from operator import add

from django.db.models import Case, Q, When

from orders.models import Product, Variant

WEIGHTS = {"title": 6, "category": 3, "description": 1, "specs": 1}
FILLER = re.compile(
    r"a|about|add|all|also|an|and|any|anything|are|as|at|be|below|best|buy|can|cart|could|do|does"
    r"|for|from|get|good|got|have|i|in|is|it|less|like|looking|me|most|mostly|my|need|not|of|on|one"
    r"|or|please|put|recommend|save|sell|show|some|something|stock|than|that|the|this|to|too|under"
    r"|want|what|which|wishlist|with|would|you|your"
)


def rank_products(query: str, max_price: Decimal | None, limit: int) -> list[str]:
    words = [
        word for word in re.findall(r"[^\W\d_]{2,}", query.lower()) if not FILLER.fullmatch(word)
    ]
    stems = list(dict.fromkeys(re.sub(r"(?<=...)(ies|es|s)$", "", word) for word in words))[:12]
    if not stems:
        return []
    hits = [
        Case(When(Q(**{f"{field}__icontains": stem}), then=weight), default=0)
        for stem in stems
        for field, weight in WEIGHTS.items()
    ]
    products = Product.objects.annotate(score=reduce(add, hits)).filter(score__gte=2)
    if max_price is not None:
        affordable = Variant.objects.filter(price__lte=max_price)
        products = products.filter(pk__in=affordable.values("product"))
    ranked = list(products.order_by("-score", "title").values_list("pk", "score")[:limit])
    return [product for product, score in ranked if 2 * score > ranked[0][1]]
