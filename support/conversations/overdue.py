"""Hands off a customer who has waited a minute for the agent. It needs no worker, which may be down."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.trail.events import SYSTEM
from support.agent.state import State
from support.conversations.changes import changing, next_action
from support.conversations.handoff import Handoff, Trigger, hand_off
from support.models import Control, Conversation, Policy
from support.policy.rollout import straight_to_staff

log = logging.getLogger(__name__)

LONGEST_WAIT = timedelta(minutes=1)
BATCH = 200


def waiting_for(wait: timedelta) -> QuerySet[Conversation]:
    """The conversations that the agent has owed an answer for at least this long."""
    return Conversation.objects.filter(control=Control.AGENT, due_at__lte=timezone.now() - wait)


def hand_off_overdue() -> None:
    """Hand off whoever has waited too long for the agent.

    Any number of processes may do this at once.
    """
    overdue = waiting_for(LONGEST_WAIT).order_by("due_at")
    for conversation_id in overdue.values_list("id", flat=True)[:BATCH]:
        try:
            _hand_off(conversation_id)
        except Exception:  # one conversation's fault must not strand those behind it
            log.exception("Conversation %s could not be handed off", conversation_id)


def _hand_off(conversation_id: UUID) -> None:
    with changing(conversation_id) as conversation:
        if not waiting_for(LONGEST_WAIT).filter(pk=conversation_id).exists():
            return
        unread = conversation.heard_seq > conversation.read_seq
        if not (unread or next_action(conversation) or State.load(conversation).tasks):
            conversation.resume = False  # they only signed in, and have asked for nothing
            return
        log.warning("Conversation %s waited a minute for the agent", conversation_id)
        late = Handoff(
            Trigger.TOOL_FAILURE, "waited_too_long", "The agent did not answer within a minute."
        )
        hand_off(conversation, straight_to_staff(conversation, Policy.current()) or late, SYSTEM)
