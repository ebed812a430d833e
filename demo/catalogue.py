"""Products as the storefront shows them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean

from orders import models
from orders.money import write_money
from orders.records import Goods, Product, Variant
from orders.stores.builtin.records import read_products

PICTURES = Path(__file__).parent / "static" / "storefront" / "pictures.svg"
STYLE = PICTURES.with_name("shop.css")


@dataclass(frozen=True)
class Picture:
    drawing: str
    tint: str

    def as_svg(self) -> str:
        """Return it as a file of its own, because an <img> loads no other file and no style."""
        tints = dict(re.findall(r'(?:"(\w+)"] { )?--tint: (#\w+)', STYLE.read_text("utf-8")))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" stroke="#2e2b27" '
            'stroke-width="1.3" stroke-linecap="round" stroke-linejoin="round" '
            f'fill="{tints.get(self.tint, tints[""])}">{_drawings()[self.drawing]}</svg>'
        )


@dataclass(frozen=True)
class Offer:
    variant: Variant
    price: str
    picture: Picture
    in_stock: bool


@dataclass(frozen=True)
class Listing:
    product: Product
    offers: list[Offer]

    @property
    def featured(self) -> Offer:
        return next((offer for offer in self.offers if offer.in_stock), self.offers[0])

    @property
    def cheapest(self) -> Offer:
        return min(self.offers, key=lambda offer: offer.variant.price)

    @property
    def prices_differ(self) -> bool:
        return len({offer.price for offer in self.offers}) > 1

    @property
    def tints(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (offer.picture.tint for offer in self.offers))))

    @property
    def rating(self) -> float | None:
        reviews = self.product.reviews
        return mean(review.rating for review in reviews) if reviews else None


def list_catalogue() -> list[Listing]:
    # The port cannot list everything, because the agent never needs to.
    rows = models.Product.objects.exclude(variants=None).order_by("category", "title")
    return [make_listing(product) for product in read_products(rows)]


def make_listing(product: Product) -> Listing:
    offers = [
        Offer(v, write_money(v.price, product.currency), picture_of(v), v.covers(1))
        for v in product.variants
    ]
    return Listing(product, offers)


def picture_of(goods: Goods) -> Picture:
    """A product that was added in the admin has no drawing, and is shown as a parcel."""
    drawing = goods.product if goods.product in _drawings() else "parcel"
    return Picture(drawing, goods.options.get("color", "").lower())


@cache
def _drawings() -> dict[str, str]:
    symbol = r'<symbol id="([^"]+)"[^>]*>(.*?)</symbol>'
    return dict(re.findall(symbol, PICTURES.read_text("utf-8"), re.S))
