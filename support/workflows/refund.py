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
from support.agent.turn import Turn
from support.tools.writes import issue_refund
from support.workflows.declaration import Workflow
from support.workflows.late_parcel import overdue_since
from support.workflows.steps import (
    ORDER_TOOLS,
    given_lines,
    has_arrived,
    is_for_cancelling,
    known_reason,
    pick_order,
    pick_reason,
    pick_units,
)


@Workflow(
    name="refund",
    topic="refund",
    label=gettext_lazy("Ask for a refund"),
    about="Refund delivered items that are damaged, defective, wrong or missing, without a return. "
    "Not if they want to send them back",
    takes=["order", "items", "reason", "amount", "any_remedy"],
    tools=[*ORDER_TOOLS, issue_refund],
    family="delivered",
)
def refund(turn: Turn) -> str | None:
    order = pick_order(turn, has_arrived)
    if is_for_cancelling(turn, order):
        return "cancel"
    if _is_for_tracing(turn, order):
        turn.say(_("I can't refund a parcel that hasn't arrived, but our team can look into it."))
        return "late_parcel"
    amount = turn.values.amount or None
    items = _units_worth(turn, order, amount) if amount and turn.picked("item") is None else None
    if items is None:
        items = [units for _line, units in pick_units(turn, order)]
    if known_reason(turn) is None:
        # Nobody should have to explain themselves only to hear that it is too late.
        turn.check(issue_refund, order=order.number, items=items, reason=Reason.DAMAGED)
    reason = pick_reason(turn)
    if reason not in REFUND_GROUNDS:
        turn.say(_("Unless something is wrong with it, we refund it once it has been returned."))
        return "return"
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
    if over_limit and reason is not Reason.MISSING and turn.values.any_remedy:
        return "return"  # which needs nobody's approval, and can become an exchange
    turn.outcome.plan = plan
    if reason is not Reason.MISSING:
        same = {f"variant:{item.line}": item.sku for item in plan.quote.items}
        turn.offer(_("Replace it instead"), "exchange", instead=True, choices=same)
    return None


def _is_for_tracing(turn: Turn, order: Order) -> bool:
    stuck = any(map(needs_tracing, under_way(order)))
    if order.status is not OrderStatus.SHIPPED or not (stuck or overdue_since(order)):
        return False
    lines = given_lines(turn, order) or order.lines
    if known_reason(turn) is Reason.MISSING and is_unaccounted_for(order, lines):
        return True
    # Only what they say about the goods shows that a silent parcel did come.
    none_delivered = all(map(may_be_lost, order.parcels)) and is_unaccounted_for(order, lines)
    return (none_delivered and known_reason(turn) is None) or not has_arrived(order)


def _units_worth(turn: Turn, order: Order, amount: Decimal) -> list[Units] | None:
    """The items that an amount points to, if it does so by itself."""
    named = given_lines(turn, order)
    lines = [line for line in named or order.lines if line.unclaimed]
    matches = [
        [Units(line=line.id, quantity=int(count))]
        for line in lines
        if (each := paid_for(order, line) / line.quantity)
        and (count := amount / each) == int(count) <= line.unclaimed
    ]
    if len(matches) == 1 and len(named) < 2 and not turn.values.quantity:
        return matches[0]
    whole = sum((paid_for(order, line) for line in lines), ZERO)
    if lines and not named and amount in (whole, whole + order.shipping):
        return [Units(line=line.id, quantity=line.unclaimed) for line in lines]
    # Staff decide an amount over the limit anyway, so the customer is asked nothing more.
    return [] if not named and amount > turn.policy.refund_per_order and len(lines) != 1 else None
