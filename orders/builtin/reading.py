"""Turns the built-in store's rows into records."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel

from orders import models, records
from orders.writes import Quote


def copy_fields(row: object, record: type[BaseModel], **given: Any) -> dict[str, Any]:
    """The record's fields from the row's attributes of the same name, except those given."""
    return {name: getattr(row, name) for name in record.model_fields if name not in given} | given


def read_orders(rows: QuerySet[models.Order]) -> list[records.Order]:
    lines = Prefetch("lines", models.Line.objects.select_related("variant__product"))
    payments = Prefetch("payments", models.Payment.objects.select_related("method"))
    # Refunds come first, so that a write in between cannot leave one without its payment.
    full = rows.prefetch_related("refunds", lines, payments, "parcels", "returns")
    return [_read_order(row) for row in full]


def _read_order(row: models.Order) -> records.Order:
    positions = {payment.pk: payment.position for payment in row.payments.all()}
    fields = copy_fields(
        row,
        records.Order,
        customer=row.customer_id,
        lines=[
            copy_fields(
                line,
                records.Line,
                id=line.position,
                returnable=line.variant.product.returnable,
                **_goods(line.variant),
            )
            for line in row.lines.all()
        ],
        parcels=[copy_fields(parcel, records.Parcel) for parcel in row.parcels.all()],
        payments=[
            copy_fields(
                payment,
                records.Payment,
                id=payment.position,
                automatic=_on_stripe(payment.provider)
                and payment.reference.startswith(("pi_", "ch_", "py_")),
                method=payment.method.reference if payment.method else None,
                label=payment.method.label if payment.method else _("your original payment method"),
            )
            for payment in row.payments.all()
        ],
        refunds=[
            copy_fields(refund, records.Refund, payment=positions[refund.payment_id])
            for refund in row.refunds.all()
        ],
        returns=[
            copy_fields(r, records.Return, items=[i.label for i in Quote(**r.quote).items])
            for r in row.returns.all()
        ],
    )
    return records.Order(**fields)


def read_customer(row: models.Customer) -> records.Customer:
    methods = [
        copy_fields(
            method,
            records.PaymentMethod,
            id=method.reference,
            automatic=_on_stripe(method.provider) and bool(method.stripe_customer),
        )
        for method in row.payment_methods.all()
    ]
    return records.Customer(
        **copy_fields(row, records.Customer, payment_methods=methods, closed=False)
    )


def read_products(rows: QuerySet[models.Product]) -> list[records.Product]:
    currency = models.Shop.load().currency
    return [
        records.Product(
            **copy_fields(
                row, records.Product, currency=currency, variants=_variants(row.variants.all())
            )
        )
        for row in rows.prefetch_related("variants")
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
    return [copy_fields(row, records.Variant, **_goods(row)) for row in rows]


def _goods(variant: models.Variant) -> dict[str, Any]:
    return {
        "sku": variant.sku,
        "product": variant.product_id,
        "title": variant.product.title,
        # PostgreSQL reorders an object's keys, and labels must read alike on every database.
        "options": dict(sorted(variant.options.items())),
    }
