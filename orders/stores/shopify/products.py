"""Shopify's products as records, read live."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from pydantic import AliasPath, Field

from orders.deadlines import DEFAULT_SECONDS, within
from orders.errors import Refusal
from orders.faults import anomaly
from orders.records import Product, Variant
from orders.stores.shopify import shapes
from orders.stores.shopify.api import ask

FINAL_SALE = {"final-sale", "final sale"}


class Priced(shapes.Shape):
    currency: str = Field(validation_alias=AliasPath("shop", "currencyCode"))


class One(Priced):
    product: shapes.Product | None


class Several(Priced):
    products: list[shapes.Product | None]


def get_product(handle: str) -> Product:
    answer = ask("ProductBy", One, identifier={"handle": handle})
    if answer.product is None or not is_on_sale(answer.product):
        raise Refusal("PRODUCT_NOT_FOUND", _("I can't find that product."))
    return read_product(answer.product, answer.currency)


def fetch_products(ids: Sequence[int]) -> Several:
    """In the same order, with None for one that was deleted."""
    asked = [shapes.gid("Product", id) for id in ids]
    answer = ask("ProductsById", Several, ids=asked)
    if len(answer.products) != len(asked) or any(p and p.id not in asked for p in answer.products):
        raise anomaly("another_product", "Shopify sent other products than were asked for.")
    return answer


def get_products(ids: Sequence[int]) -> list[Product]:
    if not ids:
        return []
    answer = fetch_products(ids)
    listed = (product for product in answer.products if product and is_listed(product))
    return [read_product(product, answer.currency) for product in listed]


def is_on_sale(product: shapes.Product) -> bool:
    return product.status in ("ACTIVE", "UNLISTED") and product.published_at is not None


def is_listed(product: shapes.Product) -> bool:
    """An unlisted product is for those who have its link, and stays out of search."""
    return is_on_sale(product) and product.status == "ACTIVE"


def is_returnable(product: shapes.SoldProduct | None, is_gift_card: bool) -> bool:
    tags = {tag.casefold() for tag in product.tags} if product else set()
    return not is_gift_card and not tags & FINAL_SALE


def read_options(variant: shapes.SoldVariant) -> dict[str, str]:
    chosen = variant.selected_options
    return {each.name.lower(): each.value for each in chosen if each.value != "Default Title"}


def read_product(product: shapes.Product, currency: str) -> Product:
    variants = [
        Variant(
            sku=variant.sku or variant.short_id,
            product=product.handle,
            title=product.title,
            options=read_options(variant),
            price=variant.price,
            stock=_stock(variant),
        )
        for variant in _all_variants(product)
    ]
    return Product(
        id=product.handle,
        title=product.title,
        description=product.description,
        category=product.product_type,
        returnable=is_returnable(product, product.is_gift_card),
        currency=currency,
        specs={},
        reviews=[],
        image=product.image,
        url=product.online_store_url or "",
        variants=variants,
    )


@within(DEFAULT_SECONDS)
def _all_variants(product: shapes.Product) -> list[shapes.Variant]:
    page, variants = product.variants, list(product.variants.nodes)
    while page.more:
        rest = ask("ProductBy", One, identifier={"id": product.id}, after=page.cursor).product
        if rest is None:
            break
        page = rest.variants
        variants += page.nodes
    return variants


def _stock(variant: shapes.Variant) -> int | None:
    """What is for sale with none in stock is not tracked, or is sold on back order."""
    if not variant.available_for_sale:
        return 0
    return max(variant.inventory_quantity or 0, 0) or None
