"""Gives a new shop the currency of its first orders, because a product export names none."""

from collections import Counter

from django.utils.translation import gettext as _

from orders.errors import BadImport
from orders.models import Order, Product, Shop, Variant
from orders.money import is_payable, too_fine


def currency_is_settled() -> bool:
    return Order.objects.exists() or Product.objects.filter(as_of=None).exists()


def known_currency() -> str:
    """The shop's currency, or nothing until it is settled."""
    return Shop.load().currency if currency_is_settled() else ""


def adopt_currency(orders_by_currency: Counter[str]) -> None:
    if not orders_by_currency or currency_is_settled():
        return
    [(commonest, _orders)] = orders_by_currency.most_common(1)
    for sku, price in Variant.objects.values_list("sku", "price"):
        if not is_payable(price, commonest):
            message = _("The price of %(sku)s, %(price)s, %(fault)s.")
            raise BadImport(message % {"sku": sku, "price": price, "fault": too_fine(commonest)})
    Shop.objects.filter(pk=Shop.load().pk).update(currency=commonest)
