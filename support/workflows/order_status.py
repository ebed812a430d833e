from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Order, OrderStatus
from support.agent.turn import Turn
from support.workflows.declaration import Workflow
from support.workflows.late_parcel import overdue_since
from support.workflows.showing import order_card
from support.workflows.steps import ORDER_TOOLS, as_described, pick_order


def is_open(order: Order) -> bool:
    return order.status in (OrderStatus.PAID, OrderStatus.SHIPPED)


@Workflow(
    name="order_status",
    topic="order_status",
    label=gettext_lazy("Track an order"),
    about="where an order is, its tracking, or which orders they have",
    tools=ORDER_TOOLS,
)
def order_status(turn: Turn) -> None:
    order = pick_order(turn, as_described(turn, is_open))
    lead = {
        OrderStatus.PAID: _("Order %(order)s is paid for and hasn't shipped yet."),
        OrderStatus.SHIPPED: _("Order %(order)s has shipped and is on its way."),
        OrderStatus.DELIVERED: _("Order %(order)s has been delivered."),
        OrderStatus.CANCELLED: _("Order %(order)s was cancelled."),
    }[order.status]
    if order.status is OrderStatus.PAID and not order.paid:  # such as cash on delivery
        lead = _("Order %(order)s hasn't shipped yet.")
    if order.status is OrderStatus.SHIPPED and not all(p.followed for p in order.parcels):
        lead = _("Order %(order)s has shipped. The carrier doesn't tell us when it arrives.")
    if order.as_of:
        # An export knows neither of a delivery nor of anything since it was made.
        lead = _("This is what I know about order %(order)s. It may have moved on since.")
    turn.say(lead % {"order": order.number}, [order_card(order)])
    if overdue_since(order) and not order.as_of:
        turn.offer(_("It's late: look into it"), "late_parcel", order=order.number)
