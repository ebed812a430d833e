"""Finds what a store file or an article would overwrite, of all that staff can edit."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Model
from django.utils.text import normalize_newlines
from django.utils.translation import gettext_noop

from orders.imports.exports.report import PRODUCTS_REPLACED, Report
from orders.imports.store_file import StoreFile
from orders.models import Coupon, Product, Shop, Variant
from support.models import Article


def note_replacements(file: StoreFile, report: Report) -> None:
    variants = [variant for product in file.products for variant in product.variants]
    products = ["title", "description", "category", "returnable"]
    coupons = ["percent", "amount", "minimum", "expires_at"]
    found = {
        gettext_noop("help articles"): _differing(
            Article, "slug", file.articles, ["title", "body"]
        ),
        PRODUCTS_REPLACED: _differing(Product, "id", file.products, products),
        gettext_noop("prices or stock"): _differing(Variant, "sku", variants, ["price", "stock"]),
        gettext_noop("coupons"): _differing(Coupon, "code", file.coupons, coupons),
        gettext_noop("checkout settings"): _checkout_settings(file),
    }
    for what, names in found.items():
        for name in names:
            report.replaced[what].append(name)


def _differing(
    model: type[Model], key: str, entries: Sequence[Any], fields: list[str]
) -> Iterator[str]:
    for start in range(0, len(entries), 500):
        batch = {getattr(entry, key): entry for entry in entries[start : start + 500]}
        for name, row in model._default_manager.in_bulk(batch, field_name=key).items():
            if any(_differ(getattr(row, each), getattr(batch[name], each)) for each in fields):
                yield str(row)


def _checkout_settings(file: StoreFile) -> Iterator[str]:
    """One that is still at its default is nobody's work."""
    shop = Shop.objects.first()
    settings = file.checkout.model_dump() if file.checkout else {}
    if file.countries is not None:
        settings["countries"] = ", ".join(dict.fromkeys(file.countries))
    for name, given in settings.items():
        stored = getattr(shop, name, None)
        if stored and _differ(stored, given):
            yield str(Shop._meta.get_field(name).verbose_name)  # type: ignore[union-attr]


def _differ(stored: object, given: object) -> bool:
    if isinstance(stored, str) and isinstance(given, str):
        return normalize_newlines(stored).strip() != normalize_newlines(given).strip()
    return stored != given
