from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.turn import Turn
from support.tools.writes import cancel_order
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS, is_unshipped, named_lines, pick_order


@Workflow(
    name="cancel",
    topic="cancel",
    label=gettext_lazy("Cancel an order"),
    about="cancel an order",
    tools=[*ORDER_TOOLS, cancel_order],
    family="unshipped",
)
def cancel(turn: Turn) -> None:
    order = pick_order(turn, is_unshipped)
    turn.propose(cancel_order, order=order.number)
    if 0 < len(named_lines(turn, order)) < len(order.lines):
        turn.say(_("I can only cancel a whole order, and this one has other items too."))
