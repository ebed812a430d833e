"""Loads a store file into the built-in store: all of it, or nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from django.db import models as db
from django.db import transaction
from django.db.models import Q

from orders import models
from orders.builtin.reading import read_orders
from orders.records import OrderStatus, RefundKind
from orders.rules.consistency import find_contradiction
from orders.search.products import index_products
from orders.storefile import (
    CustomerEntry,
    OrderEntry,
    ParcelEntry,
    ProductEntry,
    StoreFile,
    Tracked,
)

T = TypeVar("T")
M = TypeVar("M", bound=db.Model)

# An import moves a status only along these arrows.
NEXT_STATUSES = {
    OrderStatus.PAID: set(OrderStatus),
    OrderStatus.SHIPPED: {OrderStatus.SHIPPED, OrderStatus.DELIVERED},
    OrderStatus.DELIVERED: {OrderStatus.DELIVERED},
    OrderStatus.CANCELLED: {OrderStatus.CANCELLED},
}
PROGRESS = ["status", "promised_at", "shipped_at", "delivered_at"]
CONTENTS = ["placed_at", "address", "shipping", "tax", "discount", "as_of"]


class BadImport(Exception):
    pass


@transaction.atomic
def import_store(file: StoreFile) -> None:
    _require_unique("product id", (product.id for product in file.products))
    _require_unique("SKU", (v.sku for product in file.products for v in product.variants))
    _require_unique("customer id", (customer.id for customer in file.customers))
    _require_unique("order number", (order.number for order in file.orders))
    _require_unique("coupon code", (coupon.code.upper() for coupon in file.coupons))
    _require_unique("article slug", (article.slug for article in file.articles))
    shop = _save_shop(file)
    for products in _batches(file.products):
        _save_products(products)
    for customers in _batches(file.customers):
        _save_customers(customers)
    _upsert(models.Coupon, [models.Coupon(**coupon.model_dump()) for coupon in file.coupons])
    for orders in _batches(file.orders):
        _OrderBatch(orders, shop.currency).save()


def _save_shop(file: StoreFile) -> models.Shop:
    shop = models.Shop.load()
    if file.currency and file.currency != shop.currency and models.Variant.objects.exists():
        raise BadImport(f"The file is in {file.currency}, but the shop sells in {shop.currency}.")
    changes = file.checkout.model_dump() if file.checkout else {}
    models.Shop.objects.update(currency=file.currency or shop.currency, **changes)
    return models.Shop.load()


def _save_products(entries: Sequence[ProductEntry]) -> None:
    _upsert(models.Product, [models.Product(**e.model_dump(exclude={"variants"})) for e in entries])
    variants = [
        models.Variant(product_id=entry.id, position=position, **variant.model_dump())
        for entry in entries
        for position, variant in enumerate(entry.variants)
    ]
    _upsert(models.Variant, variants)
    index_products([entry.id for entry in entries])


def _save_customers(entries: Sequence[CustomerEntry]) -> None:
    rows = [models.Customer(**entry.model_dump(exclude={"payment_methods"})) for entry in entries]
    changed = models.Customer.objects.filter(pk__in=[e.id for e in entries], changed_here=True)
    keep = set(changed.values_list("pk", flat=True))
    fields = ["email", "tier", "name", "phone", "address"]
    _upsert(models.Customer, [row for row in rows if row.pk not in keep], fields)
    _upsert(models.Customer, [row for row in rows if row.pk in keep], fields[:2])
    methods = []
    for entry in entries:
        _require_unique(f"payment method of {entry.id}", (m.id for m in entry.payment_methods))
        methods += [
            models.PaymentMethod(
                customer_id=entry.id, reference=method.id, **method.model_dump(exclude={"id"})
            )
            for method in entry.payment_methods
        ]
    # The balance is not among the updated fields: an old file must not refill a gift card.
    _upsert(models.PaymentMethod, methods, ["label", "stripe_customer"], ["customer", "reference"])


class _OrderBatch:
    def __init__(self, entries: Sequence[OrderEntry], currency: str) -> None:
        self.entries, self.currency = entries, currency
        self.owners = {entry.number: entry.customer or _guest(entry.email) for entry in entries}
        # The same locks as a write takes, so that none slips in between reading and saving.
        locked = models.Customer.objects.select_for_update(no_key=True).order_by("pk")
        self.customers = set(
            locked.filter(pk__in=self.owners.values()).values_list("pk", flat=True)
        )
        self.known = models.Order.objects.in_bulk(self.owners)
        named = list({line.sku for entry in entries for line in entry.lines})
        self.skus = set(models.Variant.objects.in_bulk(named))
        methods = models.PaymentMethod.objects.filter(customer__in=self.customers)
        self.methods = {(method.customer_id, method.reference): method for method in methods}

    def save(self) -> None:
        orders = {entry.number: self._merge(entry) for entry in self.entries}
        _upsert(models.Order, list(orders.values()))
        touched = Q(changed_here=True) | Q(refunds__isnull=False) | Q(lines__claimed__gt=0)
        frozen = set(
            models.Order.objects.filter(touched, pk__in=orders).values_list("pk", flat=True)
        )
        open_entries = [entry for entry in self.entries if entry.number not in frozen]
        self._replace_contents(open_entries)
        self._replace_parcels([e for e in self.entries if orders[e.number].status == e.status])
        for entry in self.entries:
            if entry.refunded:
                _raise_refunded(orders[entry.number], entry)
        for order in read_orders(models.Order.objects.filter(pk__in=orders)):
            if rule := find_contradiction(order):
                raise BadImport(f"Order {order.number} cannot be right: {rule.replace('_', ' ')}.")

    def _merge(self, entry: OrderEntry) -> models.Order:
        owner = self.owners[entry.number]
        if owner not in self.customers:
            raise BadImport(f"Order {entry.number} names an unknown customer, {owner!r}.")
        for line in entry.lines:
            if line.sku not in self.skus:
                raise BadImport(f"Order {entry.number} names an unknown SKU, {line.sku!r}.")
        new = models.Order(
            number=entry.number, customer_id=owner, currency=self.currency, status=OrderStatus.PAID
        )
        order = self.known.get(entry.number, new)
        if entry.customer and order.customer_id != owner:
            raise BadImport(f"Order {entry.number} belongs to {order.customer_id}, not {owner}.")
        given = entry.model_dump()
        if entry.status in NEXT_STATUSES[OrderStatus(order.status)]:
            for field in PROGRESS:
                setattr(order, field, given[field] or getattr(order, field))
        for field in [] if order.changed_here else CONTENTS:
            setattr(order, field, given[field])
        order.flagged |= entry.flagged
        return order

    def _replace_contents(self, entries: Sequence[OrderEntry]) -> None:
        numbers = [entry.number for entry in entries]
        models.Line.objects.filter(order__in=numbers).delete()
        models.Payment.objects.filter(order__in=numbers).delete()
        models.Line.objects.bulk_create(
            models.Line(
                order_id=entry.number,
                position=position,
                variant_id=line.sku,
                quantity=line.quantity,
                unit_price=line.unit_price,
            )
            for entry in entries
            for position, line in enumerate(entry.lines, 1)
        )
        models.Payment.objects.bulk_create(p for entry in entries for p in self._payments(entry))

    def _payments(self, entry: OrderEntry) -> Iterator[models.Payment]:
        for position, payment in enumerate(entry.payments, 1):
            method = self.methods.get((self.owners[entry.number], payment.method))
            if payment.method and (method is None or method.provider != payment.provider):
                raise BadImport(
                    f"Order {entry.number} was paid with {payment.method!r}, which is not one of "
                    f"its customer's {payment.provider} payment methods."
                )
            fields = payment.model_dump(exclude={"method"})
            yield models.Payment(order_id=entry.number, position=position, method=method, **fields)

    def _replace_parcels(self, entries: Sequence[OrderEntry]) -> None:
        told = {entry.number: parcels for entry in entries if (parcels := list(_parcels(entry)))}
        models.Parcel.objects.filter(order__in=told, replacement=False).delete()
        models.Parcel.objects.bulk_create(parcel for parcels in told.values() for parcel in parcels)


def _parcels(entry: OrderEntry) -> Iterator[models.Parcel]:
    parcels = entry.parcels
    if not parcels and (entry.tracking or entry.carrier):
        parcels = [ParcelEntry(**entry.model_dump(include=set(Tracked.model_fields)))]
    for parcel in parcels:
        if stray := set(parcel.skus) - {line.sku for line in entry.lines}:
            raise BadImport(
                f"A parcel of order {entry.number} holds {min(stray)}, but no line does."
            )
        lines = [n for n, line in enumerate(entry.lines, 1) if line.sku in parcel.skus]
        fields = parcel.model_dump(exclude={"skus"})
        yield models.Parcel(order_id=entry.number, lines=lines, **fields)


def _raise_refunded(order: models.Order, entry: OrderEntry) -> None:
    """Books what the file says was refunded beyond what is known here."""
    payments = list(order.payments.all())
    missing = entry.refunded - sum(payment.refunded for payment in payments)
    cancelled = order.status == OrderStatus.CANCELLED
    for payment in payments:
        part = min(missing, payment.amount - payment.refunded)
        if part > 0:
            missing -= part
            payment.refunded += part
            payment.save()
            order.refunds.create(
                payment=payment,
                amount=part,
                kind=RefundKind.CANCELLATION if cancelled else RefundKind.COMPENSATION,
                pending=False,
                at=None,
                key=f"import:{payment.pk}:{payment.refunded}",
            )
    if missing > 0:
        raise BadImport(f"Order {entry.number} cannot be right: refunded more than paid.")


def _guest(email: str) -> str:
    """The account with this address or, failing that, a guest record for it."""
    if known := models.Customer.with_email(email):
        return known.pk
    guest_id = "guest-" + hashlib.sha256(email.lower().encode()).hexdigest()[:16]
    return models.Customer.objects.create(id=guest_id, email=email, guest=True).pk


def _upsert(
    model: type[M], rows: list[M], fields: list[str] | None = None, key: list[str] | None = None
) -> None:
    others = [field.name for field in model._meta.fields if not field.primary_key]
    model._default_manager.bulk_create(
        rows, update_conflicts=True, update_fields=fields or others, unique_fields=key or ["pk"]
    )


def _batches(entries: Sequence[T]) -> Iterator[Sequence[T]]:
    return (entries[start : start + 500] for start in range(0, len(entries), 500))


def _require_unique(what: str, keys: Iterable[str]) -> None:
    for key, count in Counter(keys).most_common(1):
        if count > 1:
            raise BadImport(f"The {what} {key!r} appears {count} times.")
