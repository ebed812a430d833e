"""Turns the built-in store's rows into records."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from orders import models, records
from orders.order_list import Listing, withhold_malformed
from orders.payments.outside_refunds import REFERENCES
from orders.writes import Quote

Rows = list[dict[str, Any]]

NEWEST_FIRST = ("-placed_at", "-number")
# Fields of orders and parcels that only other stores fill in.
NOT_KEPT = {"aliases", "payment_state", "held", "followed", "state", "reported_at"}


class Parts:
    """One kind of row that orders have, read as plain values. A column may be given a new name."""

    def __init__(self, model: Any, *columns: str, **renamed: str) -> None:
        self.names = [*columns, *renamed]
        self.rows = model.objects.values_list("order", *columns, *renamed.values())

    def of(self, numbers: list[str]) -> dict[str, Rows]:
        parts = defaultdict(list)
        for number, *values in self.rows.filter(order__in=numbers):
            parts[number].append(dict(zip(self.names, values, strict=True)))
        return parts


_REFUNDS = Parts(
    models.Refund,
    "amount",
    "kind",
    "to",
    "pending",
    "at",
    "for_no_item",
    payment="payment__position",
)
_PAYMENTS = Parts(
    models.Payment,
    *("provider", "amount", "reference"),
    id="position",
    method="method__reference",
    label="method__label",
)
_LINES = Parts(
    models.Line,
    *("quantity", "unit_price", "claimed", "inherited", "discount", "tax", "requires_shipping"),
    id="position",
    sold_as="title",
    sku="variant",
    options="variant__options",
    product="variant__product",
    title="variant__product__title",
    returnable="variant__product__returnable",
)
_PARCELS = Parts(
    models.Parcel, *(name for name in records.Parcel.model_fields if name not in NOT_KEPT)
)
_RETURNS = Parts(models.Return, "code", "status", "exchange", items="quote")
# Refunds are read first, so that a write in between cannot leave one without its payment.
PARTS = {
    "refunds": _REFUNDS,
    "payments": _PAYMENTS,
    "lines": _LINES,
    "parcels": _PARCELS,
    "returns": _RETURNS,
}
ORDER_COLUMNS = [name for name in records.Order.model_fields if name not in {*PARTS, *NOT_KEPT}]


def copy_fields(row: object, record: type[BaseModel], **given: Any) -> dict[str, Any]:
    """The record's fields from the row's attributes of the same name, except those given."""
    return {name: getattr(row, name) for name in record.model_fields if name not in given} | given


def find_orders(**lookups: Any) -> list[records.Order]:
    """Newest first."""
    return read_orders(models.Order.objects.filter(**lookups).order_by(*NEWEST_FIRST))


def list_orders(customer: str, limit: int) -> Listing:
    """Return the newest orders. A malformed one is withheld, and the others are still read."""
    listing: Listing = []
    rows = models.Order.objects.filter(customer=customer).order_by(*NEWEST_FIRST)
    for values in _read_values(rows[:limit]):
        try:
            listing.append(_order(**values))
        except ValidationError as error:
            listing.append(withhold_malformed(values, customer, error))
    return listing


def read_orders(rows: QuerySet[models.Order]) -> list[records.Order]:
    return [_order(**values) for values in _read_values(rows)]


def _read_values(rows: QuerySet[models.Order]) -> list[dict[str, Any]]:
    """Return each order's columns, with its parts."""
    orders = list(rows.values(*ORDER_COLUMNS))
    numbers = [order["number"] for order in orders]
    parts = {name: kind.of(numbers) for name, kind in PARTS.items()}
    return [
        {**order, **{name: found[order["number"]] for name, found in parts.items()}}
        for order in orders
    ]


def _order(lines: Rows, payments: Rows, returns: Rows, **rest: Any) -> records.Order:
    return records.Order(
        lines=[_line(**line) for line in lines],
        payments=[_payment(**payment) for payment in payments],
        returns=[_return(**goods) for goods in returns],
        **rest,
    )


def _line(sold_as: str, title: str, options: dict[str, str], **rest: Any) -> records.Line:
    # A label adds the variant's options, so what was sold as "Mug - Blue" is titled "Mug".
    name, _dash, chosen = sold_as.rpartition(" - ")
    if name and set(chosen.split(" / ")) == set(options.values()):
        sold_as = name
    return records.Line(title=sold_as or title, options=_in_order(options), **rest)


def _payment(reference: str, label: str | None, **rest: Any) -> records.Payment:
    automatic = _on_stripe(rest["provider"]) and reference.startswith(REFERENCES)
    return records.Payment(
        label=label or _("your original payment method"), automatic=automatic, **rest
    )


def _return(items: dict[str, Any], **rest: Any) -> records.Return:
    return records.Return(items=[item.label for item in Quote.model_validate(items).items], **rest)


def read_customer(row: models.Customer) -> records.Customer:
    methods = [
        copy_fields(
            method,
            records.PaymentMethod,
            id=method.reference,
            automatic=_on_stripe(method.provider) and bool(method.stripe_customer),
        )
        for method in row.payment_methods.filter(removed=False)
    ]
    return records.Customer(
        **copy_fields(row, records.Customer, payment_methods=methods, closed=False)
    )


def find_products(ids: Collection[str]) -> list[records.Product]:
    return read_products(models.Product.objects.filter(pk__in=ids))


def read_products(rows: Iterable[models.Product]) -> list[records.Product]:
    products = {row.id: row for row in rows}
    if not products:
        return []
    currency, variants = models.Shop.load().currency, defaultdict(list)
    for variant in models.Variant.objects.filter(product__in=products):
        variant.product = products[variant.product_id]
        variants[variant.product_id].append(variant)
    return [
        records.Product(
            **copy_fields(
                row, records.Product, currency=currency, variants=_variants(variants[row.id])
            )
        )
        for row in products.values()
    ]


def read_coupon(row: models.Coupon, customer: str) -> records.Coupon:
    orders = models.Order.objects.filter(customer=customer, coupon=row.code)
    used = orders.exclude(status=records.OrderStatus.CANCELLED).exists()
    return records.Coupon(**copy_fields(row, records.Coupon, used=used))


def read_cart(row: models.Customer) -> records.Cart:
    items = list(row.cart.select_related("variant__product"))
    variants = _variants(item.variant for item in items)
    pairs = list(zip(items, variants, strict=True))
    fields = copy_fields(
        models.Shop.load(),
        records.Cart,
        lines=[{**variant, "quantity": item.quantity} for item, variant in pairs if not item.wish],
        wishlist=[variant for item, variant in pairs if item.wish],
        coupon=read_coupon(row.coupon, row.pk) if row.coupon else None,
    )
    return records.Cart(**fields)


def _on_stripe(provider: str) -> bool:
    return provider == records.Provider.STRIPE and bool(settings.STRIPE_KEY)


def _variants(rows: Iterable[models.Variant]) -> list[dict[str, Any]]:
    return [
        copy_fields(
            row,
            records.Variant,
            product=row.product_id,
            title=row.product.title,
            options=_in_order(row.options),
        )
        for row in rows
    ]


def _in_order(options: dict[str, str]) -> dict[str, str]:
    """PostgreSQL reorders an object's keys, and labels must read alike on every database."""
    return dict(sorted(options.items()))
