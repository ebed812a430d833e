"""Changing an order before it ships: its items, its payment or its address."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Order, OrderStatus
from orders.rules.payments import methods_in_use
from orders.rules.unshipped import require_redirectable, require_unshipped
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.tools.reads import get_account
from support.tools.writes import change_order_items, change_payment_method, change_shipping_address
from support.workflows.addresses import pick_address, propose_address
from support.workflows.catalogue import CATALOGUE_TOOLS
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS, is_unshipped, pick_order, pick_units
from support.workflows.swaps import (
    SWAP_TOOLS,
    pick_method,
    pick_swaps,
    propose_swap,
)


@Workflow(
    name="change_items",
    topic="change_order",
    label=gettext_lazy("Change an item in an order"),
    about="Swap items of an order that has not shipped for other variants of the same products",
    takes=["order", "items", "payment_method"],
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, change_order_items],
    family="unshipped",
)
def change_items(turn: Turn) -> str | None:
    order = pick_order(turn, is_unshipped)
    if order.status is OrderStatus.DELIVERED:
        return "exchange"
    require_unshipped(order)
    items = pick_swaps(turn, pick_units(turn, order, swapping=True), same_too=False)
    propose_swap(turn, change_order_items, order, items=items)
    return None


@Workflow(
    name="add_to_order",
    topic="change_order",
    label=gettext_lazy("Add something to an order"),
    tools=CATALOGUE_TOOLS,
)
def add_to_order(turn: Turn) -> None:
    turn.say(_("I can't add to an order that you've already made, but you can place another one."))
    turn.offer(_("Put it in my cart"), "cart_add", products=turn.values.products, on_yes=True)
    turn.offer(_("Talk to a person"), Intent.HUMAN)


@Workflow(
    name="change_payment",
    topic="change_order",
    label=gettext_lazy("Change how an order is paid"),
    about="Pay for all of an unshipped order with one other saved method",
    takes=["order", "payment_method"],
    tools=[*ORDER_TOOLS, get_account, change_payment_method],
    family="unshipped",
)
def change_payment(turn: Turn) -> None:
    order = _pick_unshipped(turn)
    method = pick_method(turn, lambda each: each.id not in methods_in_use(order))
    turn.propose(change_payment_method, order=order.number, payment_method=method.id)


@Workflow(
    name="shipping_address",
    topic="address",
    label=gettext_lazy("Change a delivery address"),
    about="Send an order that has not shipped to another address",
    takes=["order", "address"],
    tools=[*ORDER_TOOLS, get_account, change_shipping_address],
    family="unshipped",
)
def shipping_address(turn: Turn) -> None:
    order = _pick_unshipped(turn)
    require_redirectable(order)
    question = _("Where should order %(order)s go?") % {"order": order.number}
    address = pick_address(turn, question, order.address)
    propose_address(turn, change_shipping_address, address, order=order.number)


def _pick_unshipped(turn: Turn) -> Order:
    """Refuses early, before the customer has typed an address for nothing."""
    order = pick_order(turn, is_unshipped)
    require_unshipped(order)
    return order
