"""The last day on which a customer's own goods can go back."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.prose import join_sentences
from orders.records import Line, Order
from orders.rules.delivered import arrived_at, is_in_window
from orders.rules.unshipped import require_live
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.tools.reads import get_return_policy
from support.workflows.cards import day
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS, given_lines, has_arrived, open_lines, pick_order


@Workflow(
    name="return_deadline",
    topic="return",
    label=gettext_lazy("Check the last day for a return"),
    tools=[*ORDER_TOOLS, get_return_policy],
)
def return_deadline(turn: Turn) -> None:
    order = pick_order(turn, has_arrived)
    require_live(order)
    days, lines = turn.read(get_return_policy).window_days, given_lines(turn, order)
    if len(lines) == 1:
        turn.state.item = lines[0].sku
    lines = lines or [line for line in order.lines if line.product in turn.state.products]
    sentences = [_describe(turn, order, line, days) for line in lines or open_lines(order)]
    turn.say(join_sentences(*dict.fromkeys(sentences)))


def _describe(turn: Turn, order: Order, line: Line, days: int) -> str:
    """Also offer what can be done next."""
    names = {"item": line.label, "order": order.number, "days": days}
    if not line.returnable:
        return _("%(item)s is a final-sale item and can't be sent back.") % names
    arrived = arrived_at(order, line)
    if arrived is None:
        waiting = _("%(item)s hasn't been delivered yet. You'll have %(days)s days from delivery.")
        return waiting % names
    names["date"] = day(timezone.localtime(arrived) + timedelta(days=days))
    if not is_in_window(timezone.localdate(arrived), days, timezone.localdate()):
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return _("The %(days)s-day return window for order %(order)s ended on %(date)s.") % names
    if not turn.card:
        turn.offer(_("Return an item"), "return", order=order.number)
    return _("The %(days)s-day return window for order %(order)s is open until %(date)s.") % names
