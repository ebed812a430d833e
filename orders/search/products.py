"""Keeps the catalogue's index in step with the products, in the transaction that changes them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from orders.models import Product, Variant
from orders.search.models import IndexedProduct


def index_products(ids: Collection[str]) -> None:
    """Call it after a bulk write, which sends no signal."""
    options = defaultdict[str, list[str]](list)
    for owner, chosen in Variant.objects.filter(product__in=ids).values_list("product", "options"):
        options[owner] += chosen.values()
    products = Product.objects.filter(pk__in=ids).defer("reviews")
    IndexedProduct.replace({p.pk: [(p.title, _describe(p, options[p.pk]))] for p in products})


def _describe(product: Product, options: list[str]) -> str:
    """Reviews stay out: one that mentions a cat does not make a blanket a thing for cats."""
    specs = [f"{name}: {value}" for name, value in product.specs.items()]
    specs += [f"tags: {product.tags}"] if product.tags else []
    parts = [product.description, product.category, ", ".join(dict.fromkeys(options)), *specs]
    return "\n".join(filter(None, parts))


@receiver(post_save, sender=Product)
def _index_saved_product(instance: Product, **_: Any) -> None:
    index_products([instance.pk])
