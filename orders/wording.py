"""The shop's states in words."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from orders.records import Order, OrderStatus, Provider, Reason, RefundKind, ReturnStatus

LABELS: dict[StrEnum, StrOrPromise] = {
    OrderStatus.PAID: _("Not shipped yet"),
    OrderStatus.SHIPPED: _("Shipped"),
    OrderStatus.DELIVERED: _("Delivered"),
    OrderStatus.CANCELLED: _("Cancelled"),  # a cancelled return too: the two are equal strings
    Provider.STRIPE: _("Stripe"),
    Provider.GIFT_CARD: _("Gift card"),
    Provider.SHOPIFY: "Shopify",
    Provider.MANUAL: _("Manual"),
    Provider.TEST: _("Test"),
    Reason.DAMAGED: _("It arrived damaged"),
    Reason.DEFECTIVE: _("It doesn't work properly"),
    Reason.WRONG_ITEM: _("It's the wrong item"),
    Reason.MISSING: _("It's missing from the parcel"),
    Reason.POOR_FIT: _("It doesn't fit"),
    Reason.CHANGED_MIND: _("I changed my mind"),
    RefundKind.COMPENSATION: _("Compensation"),
    RefundKind.CANCELLATION: _("Cancellation"),
    RefundKind.RETURN: _("Return"),
    RefundKind.ADJUSTMENT: _("Adjustment"),
    ReturnStatus.REQUESTED: _("Waiting for the goods"),
    ReturnStatus.RECEIVED: _("Received"),
}
NOTHING_TO_SHIP = _("Nothing to ship")


def status_in_words(order: Order) -> str:
    if order.requires_shipping or order.status is OrderStatus.CANCELLED:
        return str(LABELS[order.status])
    return str(NOTHING_TO_SHIP if order.status is OrderStatus.PAID else _("Fulfilled"))
