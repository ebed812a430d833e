from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import OrderStatus
from support.agent.turn import Switch, Turn
from support.tools.writes import cancel_order
from support.workflows.declaration import Workflow
from support.workflows.matching import hits
from support.workflows.steps import ORDER_TOOLS, is_unshipped, known_reason, named_lines, pick_order


@Workflow(
    name="cancel",
    topic="cancel",
    label=gettext_lazy("Cancel an order"),
    about="cancel an order",
    tools=[*ORDER_TOOLS, cancel_order],
    family="unshipped",
)
def cancel(turn: Turn) -> None:
    order = pick_order(turn, lambda order: is_unshipped(order) and not order.is_emptied)
    in_so_many_words = any(
        hits("cancel cancellation 取消", heard.text) for heard in turn.task.heard
    )
    if order.status is OrderStatus.DELIVERED and known_reason(turn) and not in_so_many_words:
        raise Switch("return")  # "I don't want the mug any more", and it has arrived
    turn.propose(cancel_order, order=order.number)
    if 0 < len(named_lines(turn, order)) < len(order.lines_in(None) or order.lines):
        turn.say(_("I can only cancel a whole order, and this one has other items too."))
