from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import OrderStatus
from support.agent.turn import Turn
from support.tools.writes import cancel_order
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS, given_lines, is_unshipped, known_reason, pick_order


@Workflow(
    name="cancel",
    topic="cancel",
    label=gettext_lazy("Cancel an order"),
    about="Cancel a whole order that has not shipped. Single items cannot be taken off",
    takes=["order"],
    tools=[*ORDER_TOOLS, cancel_order],
    family="unshipped",
)
def cancel(turn: Turn) -> str | None:
    order = pick_order(turn, lambda order: is_unshipped(order) and not order.is_emptied)
    if order.status is OrderStatus.DELIVERED and known_reason(turn):
        return "return"  # "I don't want the mug any more", and it has arrived
    turn.propose(cancel_order, order=order.number)
    if 0 < len(given_lines(turn, order)) < len(order.lines_in(None) or order.lines):
        turn.say(_("I can only cancel a whole order, and this one has other items too."))
    return None
