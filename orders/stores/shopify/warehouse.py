"""Whether a warehouse has taken an order on. It would not hear of a change after that."""

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.faults import false_empty
from orders.stores.shopify import shapes
from orders.stores.shopify.api import ask
from orders.stores.shopify.purchases import Purchase

ORDER_IN_PROGRESS = ("IN_PROGRESS", "PENDING_FULFILLMENT")
FULFILMENT_IN_PROGRESS = ("PENDING", "OPEN")


class Assignment(shapes.Shape):
    """What Shopify calls a fulfillment order: the part of an order that one location sends."""

    status: str
    request_status: str

    @property
    def is_taken_on(self) -> bool:
        asked = self.status == "OPEN" and self.request_status == "SUBMITTED"
        return asked or self.status == "IN_PROGRESS"


class Assigned(shapes.Shape):
    fulfillment_orders: shapes.Page[Assignment]


def require_not_packing(purchase: Purchase) -> None:
    order = purchase.theirs
    if (
        order.display_fulfillment_status in ORDER_IN_PROGRESS
        or any(each.status in FULFILMENT_IN_PROGRESS for each in order.fulfillments)
        or _is_partly_taken_on(order)
    ):
        message = _("Order %(order)s is already being packed, so I can't cancel or change it.")
        raise Refusal("ORDER_BEING_PACKED", message % {"order": purchase.order.number})


def _is_partly_taken_on(order: shapes.Order) -> bool:
    """The order's own status says "in progress" only when all of its items are."""
    try:
        found = ask("Warehouse", shapes.OfOrder[Assigned], order=order.id).order
    except Refusal as refusal:
        if refusal.code == "SHOPIFY_ACCESS_DENIED":
            return False  # the app lacks the scopes, which `doctor` reports
        raise
    if found is None:
        raise false_empty("Warehouse")
    parts = found.fulfillment_orders
    return parts.more or any(each.is_taken_on for each in parts.nodes)
