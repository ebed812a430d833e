"""Sending goods back: order, item, quantity, eligibility, reason, options, confirm."""

import re
from datetime import date

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.port import get_store
from orders.prose import write_day
from orders.records import Line, Order, Provider, Reason
from orders.rules.delivered import pickup_days
from orders.writes import Units
from support.agent.turn import Option, Switch, Turn
from support.tools.writes import exchange_items, initiate_return
from support.workflows.declaration import Workflow
from support.workflows.matching import hits
from support.workflows.steps import (
    ORDER_TOOLS,
    cancel_if_unshipped,
    has_arrived,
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
DAYS_AWAY = {1: "(?<!after )(?:tomorrow|tmrw?)|明天", 2: "after tomorrow|后天"}
PICKUP = "pickup pick collect collection courier 上门 取件 来取"
DROP_OFF = re.compile(
    r"\bdrop (?:it |them )?off\b|\b(?:post|mail|send) \w+ myself|自己寄|自行寄", re.I
)


@Workflow(
    name="return",
    topic="return",
    label=gettext_lazy("Return an item"),
    about="send delivered items back",
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, initiate_return],
    absorbs=["refund", "faulty_item"],
    family="delivered",
)
def return_items(turn: Turn) -> None:
    order = pick_order(turn, has_arrived)
    cancel_if_unshipped(turn, order)
    items = [units for _line, units in _pick_units(turn, order, swapping=False)]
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
    turn.offer(_("Exchange it instead"), "exchange")
    for option in method_options(turn):
        if option.value.provider is Provider.GIFT_CARD and option.key != method:
            turn.offer_pick(
                _("Refund to %(method)s") % {"method": option.label}, "payment", option.key
            )


@Workflow(
    name="exchange",
    topic="return",
    label=gettext_lazy("Exchange an item"),
    about="swap delivered items for a replacement or another variant",
    tools=[*ORDER_TOOLS, *SWAP_TOOLS, exchange_items],
    absorbs=["faulty_item", "change_items", "change_payment"],
    family="delivered",
)
def exchange(turn: Turn) -> None:
    order = pick_order(turn, has_arrived)
    if is_unshipped(order):
        raise Switch("change_items")
    picked = _pick_units(turn, order, swapping=True)
    reason = known_reason(turn)
    faulty = reason in (Reason.DAMAGED, Reason.DEFECTIVE, Reason.WRONG_ITEM)
    items = pick_swaps(turn, picked, same_too=faulty or reason is None)
    # Asking for another variant is reason enough.
    differs = all(
        swap.new_sku != line.sku for swap, (line, _units) in zip(items, picked, strict=True)
    )
    reason = reason or (Reason.CHANGED_MIND if differs else pick_reason(turn, REASONS))
    pickup = _pick_pickup(turn)
    propose_swap(turn, exchange_items, order, items=items, reason=reason, pickup=pickup)
    _offer_handover(turn, pickup)


def _pick_units(turn: Turn, order: Order, *, swapping: bool) -> list[tuple[Line, Units]]:
    if known_reason(turn) is Reason.MISSING:
        raise Switch("refund")  # there is nothing to send back
    return pick_units(turn, order, swapping=swapping)


def _pick_pickup(turn: Turn) -> date | None:
    wanted = False
    for heard in turn.task.heard:
        if heard.step == "handover" and heard.picks:
            wanted = heard.picks == ["pickup"]
        elif not heard.pressed and DROP_OFF.search(heard.text):
            wanted = False
        elif not heard.pressed and hits(PICKUP, heard.text):
            wanted = True
    if not wanted or not get_store().supports("pickup"):
        return None
    options = [Option(d.isoformat(), write_day(d), d) for d in pickup_days()]
    return turn.choose(
        "slot",
        _("Which day should we collect it?"),
        options,
        named=lambda heard: [o for o in options if _names(o.value, heard.text)],
    )


def _names(day: date, text: str) -> bool:
    relative = DAYS_AWAY.get((day - timezone.localdate()).days)
    names = "|".join(filter(None, [rf"\b{day:%a}(?:s|rs?)?\b", relative]))
    return bool(hits(f"{day:%A}", text) or re.search(names, text, re.I))


def _offer_handover(turn: Turn, pickup: date | None) -> None:
    if pickup:
        turn.offer_pick(_("I'll drop it off instead"), "handover", "drop_off")
    elif get_store().supports("pickup"):
        turn.offer_pick(_("Book a pickup instead"), "handover", "pickup")
