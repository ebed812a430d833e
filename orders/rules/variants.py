"""Which variant may be sold, or take another's place."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.records import Line, Product, Variant
from orders.writes import Swap


def find_variant(products: Sequence[Product], sku: str) -> Variant:
    for product in products:
        for variant in product.variants:
            if variant.sku == sku:
                return variant
    raise Refusal("PRODUCT_NOT_FOUND", _("I can't find that product."))


def require_stock(variant: Variant, quantity: int) -> None:
    if variant.covers(quantity):
        return
    message = _("We have only %(stock)s of %(item)s left.")
    if not variant.stock:
        message = _("%(item)s is out of stock.")
    message %= {"item": variant.label, "stock": variant.stock}
    raise Refusal("OUT_OF_STOCK", message, stock=variant.stock)


def find_replacements(
    lines: Sequence[Line], swaps: Sequence[Swap], products: Sequence[Product]
) -> list[Variant]:
    needed: Counter[str] = Counter()
    variants = []
    for line, swap in zip(lines, swaps, strict=True):
        variant = find_variant(products, swap.new_sku)
        if variant.product != line.product:
            message = _("%(item)s can only be swapped for another version of the same product.")
            raise Refusal("DIFFERENT_PRODUCT", message % {"item": line.label})
        needed[variant.sku] += swap.quantity
        require_stock(variant, needed[variant.sku])
        variants.append(variant)
    return variants
