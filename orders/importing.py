"""The one way into the built-in store, for files, exports and the API: all of it, or nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TypeVar

from django.db import connection, transaction

from orders import models
from orders.builtin.ledger import lock_variants
from orders.erasing import ERASED
from orders.errors import BadImport
from orders.exports.currency import currency_is_settled
from orders.merging import OrderBatch, refuse_contradiction, upsert
from orders.money import ZERO
from orders.search.products import index_products
from orders.storefile import (
    CustomerEntry,
    ProductEntry,
    StoreFile,
)

T = TypeVar("T")


def pause_writes() -> None:
    """Store writes wait until this transaction ends. Reads go on.

    A write locks its customer, then stock, then the shop. Files come in any order, so an import
    that changes stock or the shop first takes every customer, and no write can be halfway.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("LOCK TABLE orders_customer IN EXCLUSIVE MODE")


@transaction.atomic
def import_store(file: StoreFile) -> None:
    _require_unique("product id", (product.id for product in file.products))
    _require_unique("SKU", (v.sku for product in file.products for v in product.variants))
    _require_unique("customer id", (customer.id for customer in file.customers))
    _require_unique("order number", (order.number for order in file.orders))
    _require_unique("coupon code", (coupon.code.upper() for coupon in file.coupons))
    _require_unique("article slug", (article.slug for article in file.articles))
    for order in file.orders:
        refuse_contradiction(order.number, order.contradiction())
    shop = _save_shop(file)
    _require_payable(file, shop.currency)
    for products in _batches(file.products):
        save_products(products)
    for customers in _batches(file.customers):
        _save_customers(customers)
    upsert(models.Coupon, [models.Coupon(**coupon.model_dump()) for coupon in file.coupons])
    for orders in _batches(file.orders):
        OrderBatch(orders, shop.currency).save()


def _require_payable(file: StoreFile, currency: str) -> None:
    """Orders are checked as they are merged, each in its own currency."""
    for product in file.products:
        product.require_payable(f"Product {product.id}", currency)
    for customer in file.customers:
        customer.require_payable(f"Customer {customer.id}", currency)
    for coupon in file.coupons:
        coupon.require_payable(f"Coupon {coupon.code}", currency)
    if file.checkout:
        file.checkout.require_payable("Checkout", currency)


def _save_shop(file: StoreFile) -> models.Shop:
    shop = models.Shop.load()
    if file.currency and file.currency != shop.currency and currency_is_settled():
        raise BadImport(f"The file is in {file.currency}, but the shop sells in {shop.currency}.")
    changes = file.checkout.model_dump() if file.checkout else {}
    if file.currency or changes:
        models.Shop.objects.update(currency=file.currency or shop.currency, **changes)
        shop.refresh_from_db()
    return shop


def save_products(entries: Sequence[ProductEntry], fields: list[str] | None = None) -> None:
    """Of a known product, only `fields` change, if they are given."""
    products = [models.Product(**entry.model_dump(exclude={"variants"})) for entry in entries]
    upsert(models.Product, products, fields)
    variants = [
        models.Variant(product_id=entry.id, position=position, **variant.model_dump())
        for entry in entries
        for position, variant in enumerate(entry.variants)
    ]
    lock_variants(variant.sku for variant in variants)
    upsert(models.Variant, variants)
    index_products([entry.id for entry in entries])


def _save_customers(entries: Sequence[CustomerEntry]) -> None:
    known = models.Customer.objects.select_for_update(no_key=True).order_by("pk")
    flags = known.filter(pk__in=[e.id for e in entries]).values_list("pk", "changed_here", "erased")
    keep, erased = (
        {pk for pk, changed, _ in flags if changed},
        {pk for pk, _, gone in flags if gone},
    )
    rows = [models.Customer(**entry.model_dump(exclude={"payment_methods"})) for entry in entries]
    rows = [row for row in rows if row.pk not in erased]
    fields = ["email", "tier", "name", "phone", "address"]
    upsert(models.Customer, [row for row in rows if row.pk not in keep], fields)
    upsert(models.Customer, [row for row in rows if row.pk in keep], fields[:2])
    _save_methods([e for e in entries if "payment_methods" in e.model_fields_set], erased)


def _save_methods(entries: Sequence[CustomerEntry], erased: set[str]) -> None:
    """Each entry lists all of its customer's methods."""
    theirs = models.PaymentMethod.objects.filter(customer__in=[entry.id for entry in entries])
    known = {(row.customer_id, row.reference): row for row in theirs}
    rows = []
    for entry in entries:
        _require_unique(f"payment method of {entry.id}", (m.id for m in entry.payment_methods))
        for method in entry.payment_methods:
            row = models.PaymentMethod(
                customer_id=entry.id,
                reference=method.id,
                imported_balance=method.balance,
                **method.model_dump(exclude={"id"}),
            )
            if stored := known.pop((entry.id, method.id), None):
                row.balance, row.imported_balance = _balances_after(stored, method.balance)
            if entry.id in erased:
                row.label, row.stripe_customer = ERASED, ""
            rows.append(row)
    fields = ["label", "stripe_customer", "balance", "imported_balance", "removed"]
    upsert(models.PaymentMethod, rows, fields, ["customer", "reference"])
    theirs.filter(pk__in=[row.pk for row in known.values()]).update(removed=True)


def _balances_after(
    stored: models.PaymentMethod, given: Decimal | None
) -> tuple[Decimal | None, Decimal | None]:
    """Ours, and the shop's figure to compare its next with. Ours never goes up."""
    ours, theirs = stored.balance, stored.imported_balance
    if ours is None or given is None:
        return ours, theirs
    if theirs is None or given == ours:  # the shop has counted what happened here
        return ours, given
    spent_there = max(theirs - given, ZERO)  # a higher figure may be an old file's
    return max(ours - spent_there, ZERO), theirs - spent_there


def _batches(entries: Sequence[T]) -> Iterator[Sequence[T]]:
    return (entries[start : start + 500] for start in range(0, len(entries), 500))


def _require_unique(what: str, keys: Iterable[str]) -> None:
    for key, times in Counter(keys).most_common(1):
        if times > 1:
            raise BadImport(f"The {what} {key!r} appears {times} times.")
