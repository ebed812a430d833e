"""Freezes the agent, takes over and hands back. Every function needs the conversation locked."""

from dataclasses import dataclass
from typing import cast

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail.events import AGENT, SYSTEM, Actor
from orders.errors import Refusal
from orders.prose import join_sentences
from support import signals
from support.agent.state import State
from support.conversations.changes import add_message, note
from support.conversations.lease import revoke_lease
from support.conversations.replies import Reply
from support.models import Control, Conversation, Status
from support.models.action import UNDECIDED
from support.tools import actions
from support.tools.declaration import write_tool_named


class Trigger(models.TextChoices):
    CUSTOMER_REQUEST = "customer_request", gettext_lazy("Asked for a person")
    NO_PROGRESS = "no_progress", gettext_lazy("Getting nowhere")
    ANOMALY = "anomaly", gettext_lazy("Data looks wrong")
    TOOL_FAILURE = "tool_failure", gettext_lazy("A system failed")
    PLAN_CONFLICT = "plan_conflict", gettext_lazy("The agent keeps changing its plan")
    COMPLAINT = "complaint", gettext_lazy("Complaint")
    ACCOUNT_SECURITY = "account_security", gettext_lazy("Account security")
    FRAUD = "fraud", gettext_lazy("Possible fraud")
    DISPUTE = "dispute", gettext_lazy("Dispute")
    SAFETY = "safety", gettext_lazy("Safety")
    EXCEPTION_REQUEST = "exception_request", gettext_lazy("Wants an exception")
    POLICY_LIMIT = "policy_limit", gettext_lazy("Needs approval")
    AGENT_OFF = "agent_off", gettext_lazy("The agent is off")
    ROLLOUT = "rollout", gettext_lazy("Outside the rollout")
    TAKEOVER = "takeover", gettext_lazy("Taken over by staff")


@dataclass
class Handoff(Exception):
    """Why the agent stops. A workflow raises it. `detail` is for staff, never for the customer."""

    trigger: Trigger
    rule: str = ""
    detail: str = ""

    @classmethod
    def over(cls, refusal: Refusal) -> "Handoff | None":
        """Return the handoff that a refusal calls for.

        None for an ordinary refusal, which is explained to the customer instead.
        """
        if refusal.code == "ORDER_FLAGGED":
            return cls(Trigger.FRAUD, refusal.code, "The order is flagged.")
        trigger = Trigger.TOOL_FAILURE if refusal.retryable else Trigger.ANOMALY
        return cls(trigger, refusal.code, refusal.message) if refusal.is_fault else None


def hand_off(conversation: Conversation, handoff: Handoff, actor: Actor = AGENT) -> None:
    if conversation.frozen:
        return
    _freeze(conversation, Control.WAITING)
    note(
        "conversation.handed_off",
        conversation,
        actor,
        rule=handoff.rule or handoff.trigger,
        trigger=handoff.trigger,
        summary=str(handoff.trigger.label),
        personal={"detail": handoff.detail} if handoff.detail else None,
    )
    signals.handed_off.send(Conversation, conversation=conversation, handoff=handoff)


def take_over(conversation: Conversation, staff: Actor) -> None:
    if conversation.control != Control.STAFF:
        _freeze(conversation, Control.STAFF)
        note("conversation.taken_over", conversation, staff)


def hand_back(conversation: Conversation, staff: Actor) -> None:
    """Give the conversation back to the agent.

    What staff did is in the transcript, which is where the agent reads it.
    """
    state = _thaw(conversation, Control.AGENT)
    note("conversation.handed_back", conversation, staff)
    lead = _("You're back with the AI assistant.")
    if state.tasks:
        conversation.resume = True
    else:
        lead = join_sentences(lead, _("Is there anything else I can help with?"))
    add_message(conversation, AGENT, Reply(lead=lead))
    state.save(conversation)


def close(conversation: Conversation, actor: Actor = SYSTEM) -> None:
    _thaw(conversation, Control.CLOSED)
    actions.void_card(conversation, "closed")
    State().save(conversation)
    conversation.degraded = ""
    note("conversation.closed", conversation, actor)


def degrade(conversation: Conversation, rule: str) -> None:
    """Put the conversation in degraded mode.

    Every write then needs one step more, until the conversation closes or staff lift it.
    """
    if not conversation.degraded:
        conversation.degraded = rule
        note("conversation.degraded", conversation, AGENT, rule=rule)


def restore(conversation: Conversation, staff: Actor) -> None:
    if conversation.degraded:
        note("conversation.restored", conversation, staff, rule=conversation.degraded)
        conversation.degraded = ""


def _freeze(conversation: Conversation, control: Control) -> None:
    revoke_lease(conversation)
    conversation.control, context = control, conversation.context
    # Only what the customer has agreed to can wait for approval.
    actions.void_card(conversation, "handoff")
    for action in conversation.actions.filter(status=Status.CONFIRMED):
        # Approval does not ask for proof again, so it has to hold now.
        if write_tool_named(action.tool).wants_fresh_proof(conversation) and not context.fresh:
            actions.move(conversation, action, Status.VOID, SYSTEM, rule="FRESH_PROOF_REQUIRED")
        else:
            actions.move(conversation, action, Status.SUSPENDED, SYSTEM, rule="handoff")


def _thaw(conversation: Conversation, control: Control) -> State:
    if conversation.actions.filter(status__in=UNDECIDED).exists():
        message = gettext_lazy("An action is still waiting for a decision.")  # staff read it
        raise Refusal("ACTION_UNDECIDED", cast(str, message))
    conversation.control, conversation.resume = control, False
    conversation.read_seq, conversation.attempts = conversation.heard_seq, 0
    return State.load(conversation).after_handoff(conversation)
