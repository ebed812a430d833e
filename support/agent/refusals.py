"""What the agent says and offers when the gate says no."""

from dataclasses import replace

from django.utils.translation import gettext as _

from audit.trail.events import AGENT
from orders.errors import Refusal
from orders.prose import join_sentences
from support.agent.outcomes import Kind
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.conversations.changes import note
from support.conversations.handoff import Handoff
from support.conversations.replies import Card, Link
from support.tools import gate
from support.tools.approvals import WAIVABLE
from support.tools.declaration import write_tool_named
from support.tools.limits import Hold
from support.workflows import WORKFLOWS

EXCEPTIONS = (WAIVABLE, "ITEM_NOT_RETURNABLE")
# What can be done with an order in each state, when what was asked for cannot.
INSTEAD = {"paid": "cancel", "shipped": "order_status", "delivered": "return"}


def offer_person(turn: Turn, *, on_yes: bool = False) -> None:
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=on_yes)


def explain(turn: Turn, refusal: Refusal) -> None:
    """Make the refusal the outcome: say why and offer what else there is, or hand off on a fault."""
    outcome = turn.outcome
    outcome.kind = Kind.REFUSAL
    if not refusal.recorded:  # a workflow applied the rule itself, to spare the customer questions
        facts = {"rule": refusal.code, "personal": {"text": refusal.message}}
        note("tool.refused", turn.conversation, AGENT, order=turn.state.focus or "", **facts)
    if handoff := Handoff.over(refusal):
        outcome.handoff = handoff
        return
    # A refusal of something else is a new request, and starts the count again.
    if refusal.code != "ORDER_NOT_FOUND" and refusal.message not in turn.state.misses:
        turn.state.misses = []
    outcome.miss = refusal.message
    message, order = refusal.message, turn.state.focus
    if page := refusal.details.get("page"):
        link = Link(label=_("Open the page"), url=page)
        card = Card(kind="details", title=_("You can do it on our website"), link=link)
        turn.say(message, [card])
        offer_person(turn)
    elif refusal.code in gate.SWITCHED_OFF:
        turn.say(
            join_sentences(message, _("Would you like me to bring in a person from our team?"))
        )
        offer_person(turn, on_yes=True)
    elif refusal.code in EXCEPTIONS:
        turn.say(join_sentences(message, _("Would you like me to ask our team for an exception?")))
        turn.offer(_("Ask for an exception"), Intent.EXCEPTION, on_yes=True)
    else:
        status = refusal.details.get("status")
        if refusal.code == "ORDER_ALREADY_SHIPPED" and status == "shipped":
            message = join_sentences(
                message, _("You can return items once they have been delivered.")
            )
        turn.say(message)
        if instead := INSTEAD.get(str(status)):
            turn.offer(str(WORKFLOWS[instead].label), instead, order=order)
        offer_person(turn)


def ask_for_exception(turn: Turn) -> None:
    """Attach the refused request for a supervisor, if only the return window is in the way."""
    refused = turn.state.refused
    if refused is None or refused.code != WAIVABLE:
        return
    caller = replace(turn.caller, tools=[refused.tool], waive_window=True)
    try:
        plan = gate.prepare(caller, write_tool_named(refused.tool), refused.arguments)
    except Refusal:
        return  # the trail has the refusal, and staff can still talk it over
    turn.outcome.plan = replace(plan, hold=Hold(WAIVABLE, "", at_once=True))
