"""A product export names no currency, so a new shop takes that of its first orders."""

from collections import Counter

from orders.models import Order, Product, Shop


def currency_is_settled() -> bool:
    return Order.objects.exists() or Product.objects.filter(as_of=None).exists()


def adopt_currency(orders_by_currency: Counter[str]) -> None:
    if orders_by_currency and not currency_is_settled():
        [(commonest, _orders)] = orders_by_currency.most_common(1)
        Shop.objects.filter(pk=Shop.load().pk).update(currency=commonest)
