"""The shop's states in words."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from orders.money import write_money
from orders.records import (
    Order,
    OrderStatus,
    ParcelState,
    PaymentState,
    Provider,
    Reason,
    RefundKind,
    ReturnStatus,
)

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
    Reason.OTHER: _("Another reason"),
    RefundKind.COMPENSATION: _("Compensation"),
    RefundKind.CANCELLATION: _("Cancellation"),
    RefundKind.RETURN: _("Return"),
    RefundKind.ADJUSTMENT: _("Adjustment"),
    ReturnStatus.REQUESTED: _("Waiting for the goods"),
    ReturnStatus.RECEIVED: _("Received"),
}
NOTHING_TO_SHIP = _("Nothing to ship")


PARCEL_LABELS: dict[ParcelState, StrOrPromise] = {
    ParcelState.SUBMITTED: _("Submitted for shipping"),
    ParcelState.CONFIRMED: _("Shipment confirmed"),
    ParcelState.LABEL_PURCHASED: _("Label purchased"),
    ParcelState.LABEL_PRINTED: _("Label printed"),
    ParcelState.LABEL_VOIDED: _("Label voided"),
    ParcelState.CALLED_OFF: _("Shipment cancelled"),
    ParcelState.WITH_CARRIER: _("Picked up by the carrier"),
    ParcelState.IN_TRANSIT: _("In transit"),
    ParcelState.DELAYED: _("Delayed"),
    ParcelState.OUT_FOR_DELIVERY: _("Out for delivery"),
    ParcelState.ATTEMPTED: _("Delivery attempted"),
    ParcelState.READY_FOR_PICKUP: _("Ready for pickup"),
    ParcelState.PICKED_UP: _("Picked up"),
    ParcelState.NOT_DELIVERED: _("Not delivered"),
    ParcelState.FAILED: _("Shipment failed"),
}
PARCEL_NEWS: dict[ParcelState, StrOrPromise] = {
    ParcelState.SUBMITTED: _("Order %(order)s has been submitted for shipping."),
    ParcelState.CONFIRMED: _(
        "The shipment of order %(order)s is confirmed, with no scan from the carrier yet."
    ),
    ParcelState.LABEL_PURCHASED: _(
        "A shipping label has been purchased for order %(order)s, with no scan from the carrier yet."
    ),
    ParcelState.LABEL_PRINTED: _(
        "A shipping label has been printed for order %(order)s, with no scan from the carrier yet."
    ),
    ParcelState.LABEL_VOIDED: _("The shipping label for order %(order)s was voided."),
    ParcelState.CALLED_OFF: _("The shipment of order %(order)s was cancelled."),
    ParcelState.WITH_CARRIER: _("The carrier has picked up order %(order)s."),
    ParcelState.IN_TRANSIT: _("Order %(order)s has shipped and is on its way."),
    ParcelState.DELAYED: _("The carrier says that order %(order)s is delayed."),
    ParcelState.OUT_FOR_DELIVERY: _("Order %(order)s is out for delivery."),
    ParcelState.ATTEMPTED: _("The carrier attempted to deliver order %(order)s, and couldn't."),
    ParcelState.READY_FOR_PICKUP: _("Order %(order)s is ready for pickup."),
    ParcelState.PICKED_UP: _("Order %(order)s has been picked up."),
    ParcelState.NOT_DELIVERED: _("The carrier says that order %(order)s was not delivered."),
    ParcelState.FAILED: _("The shipment of order %(order)s failed."),
}
PAYMENT_NEWS: dict[PaymentState, StrOrPromise] = {
    PaymentState.PENDING: _("Its payment is still pending."),
    PaymentState.AUTHORISED: _(
        "You haven't been charged yet: there is a hold of %(held)s on your payment method."
    ),
    PaymentState.PART_PAID: _("%(paid)s of its %(total)s has been paid."),
    PaymentState.VOIDED: _("You weren't charged: the payment was voided, which releases its hold."),
    PaymentState.EXPIRED: _("You weren't charged: the payment expired before it was taken."),
}


def common_state(order: Order) -> ParcelState | None:
    """The state of its parcels, if they all have the same and hold everything."""
    states = {parcel.state for parcel in order.parcels}
    whole = len(states) == 1 and not order.lines_in(None)
    return states.pop() if whole and order.status is not OrderStatus.CANCELLED else None


def payment_in_words(order: Order) -> str:
    """Empty for an order that is simply paid."""
    if order.is_refunded_in_full:
        return str(_("It has been refunded in full."))
    if order.payment_state is None:
        return ""
    amounts = {"held": order.held, "paid": order.paid, "total": order.total}
    names = {name: write_money(amount, order.currency) for name, amount in amounts.items()}
    return PAYMENT_NEWS[order.payment_state] % names


def emptied_in_words(order: Order) -> str:
    if order.is_refunded_in_full:
        message = _("Order %(order)s has been refunded in full, so nothing will be sent.")
    else:
        message = _("Everything has been taken off order %(order)s, so nothing will be sent.")
    return message % {"order": order.number}


def status_in_words(order: Order) -> str:
    if order.is_emptied:
        return str(_("Refunded") if order.is_refunded_in_full else NOTHING_TO_SHIP)
    if (state := common_state(order)) and state is not ParcelState.IN_TRANSIT:
        return str(PARCEL_LABELS[state])
    if order.requires_shipping or order.status is OrderStatus.CANCELLED:
        return str(LABELS[order.status])
    return str(NOTHING_TO_SHIP if order.status is OrderStatus.PAID else _("Fulfilled"))
