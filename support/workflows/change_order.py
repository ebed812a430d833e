"""Changing an order before it ships: its items, its payment or its address."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Order, OrderStatus
from orders.rules.payments import methods_in_use
from orders.rules.unshipped import require_redirectable, require_unshipped
from support.agent.commands import Intent
from support.agent.turn import Switch, Turn
from support.tools.reads import get_account
from support.tools.writes import change_order_items, change_payment_method, change_shipping_address
from support.workflows.addressing import pick_address, propose_address
from support.workflows.declaration import Workflow
from support.workflows.order_numbers import read_recent
from support.workflows.steps import ORDER_TOOLS, is_unshipped, pick_order, pick_units
from support.workflows.swaps import (
    SWAP_TOOLS,
    method_options,
    pick_method,
    pick_swaps,
    propose_swap,
)

DEFAULT_ADDRESS = re.compile(
    r"(?<!to my )\b(?:default|saved|account) (?:\w+ )?address|address (?:on|in) my (?:account|profile)"
    r"|future orders|默认.{0,2}地址",
    re.I,
)


@Workflow(
    name="change_items",
    topic="change_order",
    label=gettext_lazy("Change an item in an order"),
    about="another size, colour or variant in an order that has not shipped",
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, change_order_items],
    absorbs=["exchange"],
    family="unshipped",
)
def change_items(turn: Turn) -> None:
    order = pick_order(turn, is_unshipped)
    if order.status is OrderStatus.DELIVERED:
        raise Switch("exchange")
    require_unshipped(order)
    items = pick_swaps(turn, pick_units(turn, order, swapping=True), same_too=False)
    propose_swap(turn, change_order_items, order, items=items)


@Workflow(
    name="add_to_order",
    topic="change_order",
    label=gettext_lazy("Add something to an order"),
    about="add a product to an order that is already placed",
    tools=[],
)
def add_to_order(turn: Turn) -> None:
    turn.say(_("I can't add to an order that you've already made, but you can place another one."))
    turn.offer(_("Put it in my cart"), "cart_add", item=turn.task.heard[-1].item, on_yes=True)
    turn.offer(_("Talk to a person"), Intent.HUMAN)


@Workflow(
    name="change_payment",
    topic="change_order",
    label=gettext_lazy("Change how an order is paid"),
    about="pay for an order with another saved method",
    tools=[*ORDER_TOOLS, get_account, change_payment_method],
    family="unshipped",
)
def change_payment(turn: Turn) -> None:
    order = _pick_unshipped(turn)
    options = method_options(turn)
    others = [option for option in options if option.key not in methods_in_use(order)]
    method = pick_method(turn, options, others)
    turn.propose(change_payment_method, order=order.number, payment_method=method.id)


@Workflow(
    name="shipping_address",
    topic="address",
    label=gettext_lazy("Change a delivery address"),
    about="send an order to another address",
    tools=[*ORDER_TOOLS, change_shipping_address],
    family="unshipped",
)
def shipping_address(turn: Turn) -> None:
    about_an_order = turn.latest("order") or turn.latest("which_order")
    default = not turn.latest("order") and DEFAULT_ADDRESS.search(turn.task.heard[0].text)
    if default or not (about_an_order or any(map(is_unshipped, read_recent(turn)))):
        if not default:
            turn.say(
                _("None of your orders is waiting to ship, so this is for your default address.")
            )
        turn.task.heard[-1].field = "address"
        raise Switch("account")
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
