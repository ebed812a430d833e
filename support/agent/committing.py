"""Stores what a turn came to, in the one transaction that checks its lease."""

from audit.trail.events import AGENT
from support.agent.turn import Turn
from support.conversations.changes import add_message, customer_of, note
from support.conversations.handoff import Handoff, Trigger, degrade, hand_off
from support.conversations.replies import Reply
from support.models import Action, Consent, Conversation, Status
from support.tools import actions
from support.tools.gate import Plan


def commit_turn(conversation: Conversation, turn: Turn) -> None:
    if turn.reading:
        note("message.read", conversation, AGENT, model_calls=turn.model_calls, **turn.reading)
    if turn.reading or conversation.standing:
        conversation.standing = turn.standing
    if turn.degraded_by:
        degrade(conversation, turn.degraded_by)
    *earlier, last = turn.replies or [Reply()]
    _put_buttons_on(last, turn)
    turn.state.save(conversation)
    for reply in earlier:
        add_message(conversation, AGENT, reply)
    again = turn.show_card_again and not turn.handoff
    card = actions.pending_card(conversation) if again else None
    if turn.plan:
        card = _store_plan(conversation, turn, turn.plan) or card
    if card:
        actions.show_card(conversation, card, AGENT, last)
    elif last.text:
        add_message(conversation, AGENT, last)
    for effect in turn.effects:
        effect(conversation)
    if turn.handoff:
        hand_off(conversation, turn.handoff)


def _put_buttons_on(last: Reply, turn: Turn) -> None:
    """The state remembers them, so that the next message can press one."""
    state = turn.state
    last.choices = (
        [] if turn.handoff else [each for each in turn.buttons if each not in last.options]
    )
    if turn.buttons:
        state.buttons, state.listed = turn.buttons, last.options
    if last.text or turn.plan:
        state.offered = None if turn.plan else turn.offered  # under a card, a yes is about the card


def _store_plan(conversation: Conversation, turn: Turn, plan: Plan) -> Action | None:
    """Returns the action if it needs a card. Otherwise it goes to staff, or straight to a worker."""
    if (hold := plan.hold) and hold.at_once:
        turn.handoff = turn.handoff or Handoff(Trigger.POLICY_LIMIT, hold.rule, hold.detail)
        actions.propose(
            conversation, plan, AGENT, Status.SUSPENDED, consent=Consent.REQUEST, rule=hold.rule
        )
    elif Consent.REQUEST in plan.tool.consents(conversation):
        asker = customer_of(conversation)
        actions.propose(conversation, plan, asker, Status.CONFIRMED, consent=Consent.REQUEST)
    else:
        return actions.propose(conversation, plan, AGENT)
    return None
