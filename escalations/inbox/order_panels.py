"""One order in the right pane: what staff should know of it, and what they can do with it."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext_lazy as _

from orders.money import write_money
from orders.records import Order, OrderStatus, PaymentState
from orders.rules.consistency import find_contradiction
from support.conversations.replies import Card
from support.workflows.cards import order_card

PAYMENTS = {
    PaymentState.PENDING: _("Payment pending"),
    PaymentState.AUTHORISED: _("Not charged yet"),
    PaymentState.PART_PAID: _("Only %(paid)s paid"),
    PaymentState.VOIDED: _("Payment voided"),
    PaymentState.EXPIRED: _("Payment expired"),
}


@dataclass(frozen=True)
class OrderPanel:
    order: Order
    involved: bool

    @cached_property
    def card(self) -> Card:
        return order_card(self.order)

    @property
    def payment(self) -> str:
        """Empty for an order that is simply paid."""
        order = self.order
        if order.payment_state is None:
            return ""
        return PAYMENTS[order.payment_state] % {"paid": write_money(order.paid, order.currency)}

    @property
    def contradiction(self) -> str:
        """The gate refuses every change to an order that has one."""
        return (find_contradiction(self.order) or "").replace("_", " ")

    @property
    def can_cancel(self) -> bool:
        order = self.order
        return order.status is OrderStatus.PAID and not (order.is_emptied or self.contradiction)

    @property
    def can_refund(self) -> bool:
        sent = self.order.status in (OrderStatus.SHIPPED, OrderStatus.DELIVERED)
        return sent and not (self.order.is_refunded_in_full or self.contradiction)
