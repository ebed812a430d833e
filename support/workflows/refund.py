"""Money back for a faulty item, without sending it back."""

from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.money import ZERO
from orders.records import Order, OrderStatus, Reason
from orders.rules.delivered import REFUND_GROUNDS, is_unaccounted_for
from orders.rules.parcels import may_be_lost, needs_tracing, under_way
from orders.rules.shares import paid_for
from orders.writes import Units
from support.agent.state import Heard
from support.agent.turn import Switch, Turn
from support.tools.writes import issue_refund
from support.workflows.declaration import Workflow
from support.workflows.late_parcel import overdue_since
from support.workflows.matching import hits
from support.workflows.steps import (
    ORDER_TOOLS,
    cancel_if_unshipped,
    has_arrived,
    known_reason,
    named_lines,
    pick_order,
    pick_reason,
    pick_units,
)


@Workflow(
    name="refund",
    topic="refund",
    label=gettext_lazy("Ask for a refund"),
    about="wants money back",
    hints={"faulty_item": "reports a damaged, defective, wrong or missing item, and asks nothing"},
    tools=[*ORDER_TOOLS, issue_refund],
    family="delivered",
)
def refund(turn: Turn) -> None:
    order = pick_order(turn, has_arrived)
    cancel_if_unshipped(turn, order)
    if _is_for_tracing(turn, order):
        turn.say(_("I can't refund a parcel that hasn't arrived, but our team can look into it."))
        raise Switch("late_parcel")
    amount: Decimal | None = turn.latest("amount") or None
    items = _units_worth(turn, order, amount) if amount else None
    if items is None:
        items = [units for _line, units in pick_units(turn, order)]
    if known_reason(turn) is None:
        # Nobody should have to explain themselves only to hear that it is too late.
        turn.check(issue_refund, order=order.number, items=items, reason=Reason.DAMAGED)
    reason = pick_reason(turn)
    if reason not in REFUND_GROUNDS:
        turn.say(_("As there's nothing wrong with it, we refund it once it has been returned."))
        raise Switch("return")
    plan = turn.check(issue_refund, order=order.number, items=items, reason=reason, amount=amount)
    if plan.hold and plan.hold.rule == "photo_required" and not turn.picked("photo"):
        turn.offer_pick(_("I can't send a photo"), "photo", "none")
        turn.ask(
            "photo", _("Please send a photo of the item, with the button beside the message box.")
        )
    over_limit = (
        plan.hold
        and plan.quote.in_shop_currency(plan.quote.refunded) > turn.policy.refund_per_order
    )
    if over_limit and reason is not Reason.MISSING and not any(map(_wants_money, turn.task.heard)):
        raise Switch("return")  # which needs nobody's approval, and can become an exchange
    turn.plan = plan
    if reason is not Reason.MISSING:
        turn.offer(_("Replace it instead"), "exchange", wanted="same")


def _is_for_tracing(turn: Turn, order: Order) -> bool:
    stuck = any(map(needs_tracing, under_way(order)))
    if order.status is not OrderStatus.SHIPPED or not (stuck or overdue_since(order)):
        return False
    lines = [line for group in named_lines(turn, order) for line in group] or order.lines
    if known_reason(turn) is Reason.MISSING and is_unaccounted_for(order, lines):
        return True
    # Only what they say about the goods shows that a silent parcel did come.
    none_delivered = all(map(may_be_lost, order.parcels)) and is_unaccounted_for(order, lines)
    return (none_delivered and known_reason(turn) is None) or not has_arrived(order)


def _wants_money(heard: Heard) -> bool:
    money = "refund refunded money reimburse compensation credit 退款 退钱 赔偿"
    return heard.intent == "refund" or bool(heard.amount or hits(money, heard.text))


def _units_worth(turn: Turn, order: Order, amount: Decimal) -> list[Units] | None:
    """The items that an amount points to, if it does so by itself."""
    named = [line for group in named_lines(turn, order) for line in group]
    lines = [line for line in named or order.lines if line.unclaimed]
    matches = [
        [Units(line=line.id, quantity=int(count))]
        for line in lines
        if (each := paid_for(order, line) / line.quantity)
        and (count := amount / each) == int(count) <= line.unclaimed
    ]
    if len(matches) == 1 and len(named) < 2 and not turn.latest("quantity"):
        return matches[0]
    whole = sum((paid_for(order, line) for line in lines), ZERO)
    if lines and not named and amount in (whole, whole + order.shipping):
        return [Units(line=line.id, quantity=line.unclaimed) for line in lines]
    # Staff decide an amount over the limit anyway, so the customer is asked nothing more.
    return [] if not named and amount > turn.policy.refund_per_order and len(lines) != 1 else None
