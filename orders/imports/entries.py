"""The one way into the built-in store, for files, exports and the API: all of it, or nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from django.db import connection, transaction

from orders import models
from orders.erasure import ERASED
from orders.errors import BadImport
from orders.imports.exports.currency import currency_is_settled
from orders.imports.gift_cards import merge_balance
from orders.imports.merge import OrderBatch, refuse_contradiction
from orders.imports.store_file import CustomerEntry, ProductEntry, StoreFile
from orders.imports.upserts import upsert
from orders.search.products import index_products
from orders.stores.builtin.ledger import lock_variants

T = TypeVar("T")

OWN_DETAILS = ["name", "phone", "address"]  # which a customer can change in the chat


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
        save_customers(customers)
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
    if file.countries is not None:
        changes["countries"] = ", ".join(dict.fromkeys(file.countries))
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


def save_customers(entries: Sequence[CustomerEntry], as_of: datetime | None = None) -> None:
    """`as_of` is given for copies of another system's customers."""
    known = models.Customer.objects.select_for_update(no_key=True).order_by("pk")
    stored = known.in_bulk([entry.id for entry in entries])
    erased = {pk for pk, row in stored.items() if row.erased}
    rows = [_merge_customer(e, stored.get(e.id)) for e in entries if e.id not in erased]
    for row in rows:
        row.as_of = as_of
    upsert(models.Customer, rows, ["email", "tier", *OWN_DETAILS, "replaced", "as_of"])
    _save_methods([e for e in entries if "payment_methods" in e.model_fields_set], erased)


def _merge_customer(entry: CustomerEntry, stored: models.Customer | None) -> models.Customer:
    """What the customer changed in the chat stays, until the shop has something newer."""
    row = models.Customer(**entry.model_dump(exclude={"payment_methods"}))
    if stored is None or not stored.changed_here:
        return row
    # If it is not known what they replaced, nothing is known to be newer.
    row.replaced = stored.replaced
    for name in row.replaced or OWN_DETAILS:
        given = getattr(row, name)
        if not given or not row.replaced or given in row.replaced[name]:
            setattr(row, name, getattr(stored, name))
    return row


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
                **method.model_dump(exclude={"id"}, exclude_none=True),
            )
            if stored := known.pop((entry.id, method.id), None):
                if stored.provider != method.provider:
                    raise BadImport(
                        f"The payment method {method.id!r} of {entry.id} is from {stored.provider}, "
                        f"not {method.provider}. Give the new one an id of its own."
                    )
                merge_balance(stored, method)
            if entry.id in erased:
                row.label, row.stripe_customer = ERASED, ""
            rows.append(row)
    fields = ["label", "stripe_customer", "removed"]
    upsert(models.PaymentMethod, rows, fields, ["customer", "reference"])
    theirs.filter(pk__in=[row.pk for row in known.values()]).update(removed=True)


def _batches(entries: Sequence[T]) -> Iterator[Sequence[T]]:
    return (entries[start : start + 500] for start in range(0, len(entries), 500))


def _require_unique(what: str, keys: Iterable[str]) -> None:
    for key, times in Counter(keys).most_common(1):
        if times > 1:
            raise BadImport(f"The {what} {key!r} appears {times} times.")
