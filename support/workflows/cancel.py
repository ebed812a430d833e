from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.prose import join_sentences
from orders.records import OrderStatus
from support.agent.requests import Intent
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
    turn.check(cancel_order, order=order.number)
    if 0 < len(given_lines(turn, order)) < len(order.lines_in(None) or order.lines):
        only_whole = _("I can only cancel a whole order, and this one has other items too.")
        if turn.values.remove and not turn.picked("whole"):  # they mean to keep the rest
            turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
            turn.offer_pick(_("Cancel all of it"), "whole", "yes")
            ask = _("Would you like me to bring in a person from our team?")
            turn.ask("whole", join_sentences(only_whole, ask))
        turn.say(only_whole)
    turn.propose(cancel_order, order=order.number)
    return None
