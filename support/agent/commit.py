"""Stores what a turn came to, in the one transaction that checks its lease."""

from dataclasses import dataclass, field
from typing import Any

from audit.trail.events import AGENT
from support.agent.outcomes import Kind
from support.agent.reply import compose, shown_outcomes
from support.agent.tasks import runs_at_once
from support.agent.turn import Turn
from support.conversations.changes import add_message, customer_of, note
from support.conversations.handoff import Handoff, Trigger, degrade, hand_off
from support.conversations.replies import Reply
from support.models import Action, Consent, Conversation, Standing, Status
from support.tools import actions
from support.tools.gate import Plan


@dataclass
class Reading:
    """How a turn's messages were read, for the trail."""

    reader: str | None = None  # None: by code
    topic: str = "other"
    requests: list[dict[str, Any]] = field(default_factory=list)  # each has an "intent"
    model_calls: int = 0
    overruled_by: list[str] = field(default_factory=list)  # alarms, which Claude is not asked about


def commit_turn(conversation: Conversation, turn: Turn, reading: Reading | None) -> None:
    shown = shown_outcomes(turn)
    if reading:
        _record(conversation, reading)
    if reading or conversation.standing:
        conversation.standing = _standing(turn)
    for outcome in turn.outcomes:
        if outcome.degraded_by:
            degrade(conversation, outcome.degraded_by)
    *earlier, last = compose(turn) or [Reply()]
    turn.state.save(conversation)
    for reply in earlier:
        add_message(conversation, AGENT, reply)
    queues_behind_it = turn.card and not any(each.waits for each in shown)
    again = any(each.shows_card or (each.queued and queues_behind_it) for each in turn.outcomes)
    card = actions.pending_card(conversation) if again and not turn.handoff else None
    for outcome in shown:
        if outcome.plan and outcome.handoff is turn.handoff:
            card = _store_plan(conversation, turn, outcome.plan) or card
    if card:
        actions.show_card(conversation, card, AGENT, last)
    elif last.text:
        add_message(conversation, AGENT, last)
    for outcome in shown:
        for effect in outcome.effects:
            effect(conversation)
    if turn.handoff:
        hand_off(conversation, turn.handoff)


def _record(conversation: Conversation, reading: Reading) -> None:
    facts: dict[str, Any] = {"reader": reading.reader, "overruled_by": reading.overruled_by}
    note(
        "message.read",
        conversation,
        AGENT,
        model_calls=reading.model_calls,
        topic=reading.topic,
        summary=", ".join(each["intent"].replace("_", " ") for each in reading.requests),
        personal={"commands": reading.requests},
        **{name: value for name, value in facts.items() if value},
    )


def _standing(turn: Turn) -> Standing:
    """Say how the turn left things. Only help ends being stuck: "no, thanks" confirms nothing."""
    before, shown = Standing(turn.conversation.standing or Standing.GREETED), shown_outcomes(turn)
    kinds = {each.kind for each in shown}
    if any(each.miss for each in shown):
        return Standing.STUCK
    if turn.state.tasks or Kind.QUESTION in kinds:
        return Standing.ASKING
    if Kind.FACTS in kinds:
        return Standing.ANSWERED
    if before is Standing.ASKING:  # the request was dropped, declined or stopped
        return Standing.STUCK
    return Standing.THANKED if Kind.THANKS in kinds and before is Standing.ANSWERED else before


def _store_plan(conversation: Conversation, turn: Turn, plan: Plan) -> Action | None:
    """Return the action if it needs a card. Otherwise it goes to staff, or straight to a worker."""
    if (hold := plan.hold) and hold.at_once:
        turn.begin(Kind.CHAT, handoff=Handoff(Trigger.POLICY_LIMIT, hold.rule, hold.detail))
        actions.propose(
            conversation, plan, AGENT, Status.SUSPENDED, consent=Consent.REQUEST, rule=hold.rule
        )
    elif runs_at_once(turn, plan):
        asker = customer_of(conversation)
        actions.propose(conversation, plan, asker, Status.CONFIRMED, consent=Consent.REQUEST)
    else:
        return actions.propose(conversation, plan, AGENT)
    return None
