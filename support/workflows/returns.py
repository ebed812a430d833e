"""Sending goods back: order, item, quantity, eligibility, reason, options, confirm."""

from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.port import get_store
from orders.prose import write_day
from orders.records import Line, Order, Provider, Reason
from orders.rules.delivered import pickup_days, require_returnable
from support.agent.requests import Intent
from support.agent.turn import Option, Question, Turn
from support.tools.writes import exchange_items, initiate_return
from support.workflows.declaration import Workflow
from support.workflows.steps import (
    ORDER_TOOLS,
    has_arrived,
    is_for_cancelling,
    is_unshipped,
    known_reason,
    pick_order,
    pick_reason,
    pick_units,
)
from support.workflows.swaps import (
    SWAP_TOOLS,
    chosen_method,
    method_options,
    pick_swaps,
    propose_swap,
)

REASONS = [reason for reason in Reason if reason is not Reason.MISSING]


@Workflow(
    name="return",
    topic="return",
    label=gettext_lazy("Return an item"),
    about="Send delivered items back. The refund goes the way that they paid, or to their own "
    "gift card",
    takes=["order", "items", "reason", "payment_method", "pickup", "pickup_day"],
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, initiate_return],
    family="delivered",
)
def return_items(turn: Turn) -> str | None:
    order = pick_order(turn, has_arrived)
    if is_for_cancelling(turn, order):
        return "cancel"
    if known_reason(turn) is Reason.MISSING:
        return "refund"  # there is nothing to send back
    items = [units for _line, units in pick_units(turn, order)]
    if known_reason(turn) is None:
        turn.check(initiate_return, order=order.number, items=items, reason=Reason.CHANGED_MIND)
    reason, method, pickup = pick_reason(turn, REASONS), chosen_method(turn), _pick_pickup(turn)
    turn.propose(
        initiate_return,
        order=order.number,
        items=items,
        reason=reason,
        payment_method=method,
        pickup=pickup,
    )
    _offer_handover(turn, pickup)
    turn.offer(_("Exchange it instead"), "exchange", instead=True)
    for option in method_options(turn):
        if option.value.provider is Provider.GIFT_CARD and option.key != method:
            turn.offer_pick(
                _("Refund to %(method)s") % {"method": option.label}, "payment", option.key
            )
    return None


@Workflow(
    name="exchange",
    topic="return",
    label=gettext_lazy("Exchange an item"),
    about="Swap delivered items for a replacement, or for other variants of the same products",
    takes=["order", "items", "reason", "payment_method", "pickup", "pickup_day"],
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, exchange_items],
    family="delivered",
)
def exchange(turn: Turn) -> str | None:
    order = pick_order(turn, has_arrived)
    if is_unshipped(order):
        return "change_items"
    if known_reason(turn) is Reason.MISSING:
        turn.say(_("I can't send it again myself. I can refund it, or you can ask for a person."))
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return "refund"
    picked = pick_units(turn, order, swapping=True)
    reason = known_reason(turn)
    faulty = reason in (Reason.DAMAGED, Reason.DEFECTIVE, Reason.WRONG_ITEM)
    try:
        items = pick_swaps(turn, picked, same_too=faulty or reason is None)
    except Question as question:
        # A variant that they have named is still taken, so that staff can approve the exchange.
        question.if_unanswered = _why_not_returnable(turn, order, [line for line, _units in picked])
        raise
    # Asking for another variant is reason enough.
    differs = all(
        swap.new_sku != line.sku for swap, (line, _units) in zip(items, picked, strict=True)
    )
    reason = reason or (Reason.OTHER if differs else pick_reason(turn, REASONS))
    pickup = _pick_pickup(turn)
    propose_swap(turn, exchange_items, order, items=items, reason=reason, pickup=pickup)
    _offer_handover(turn, pickup)
    return None


def _why_not_returnable(turn: Turn, order: Order, lines: list[Line]) -> Refusal | None:
    try:
        require_returnable(order, lines, turn.caller.scope.terms)
    except Refusal as refusal:
        return refusal
    return None


def _pick_pickup(turn: Turn) -> date | None:
    values, picked = turn.values, turn.picked("handover")
    wanted = picked == "pickup" if picked else values.pickup or values.pickup_day
    if not wanted or not get_store().supports("pickup"):
        return None
    options = [Option(day.isoformat(), write_day(day), day) for day in pickup_days()]
    given = values.pickup_day.isoformat() if values.pickup_day else None
    return turn.choose("slot", _("Which day should we collect it?"), options, given=given)


def _offer_handover(turn: Turn, pickup: date | None) -> None:
    if pickup:
        turn.offer_pick(_("I'll drop it off instead"), "handover", "drop_off")
    elif get_store().supports("pickup"):
        turn.offer_pick(_("Book a pickup instead"), "handover", "pickup")
