"""Decides which customers the agent serves."""

import hashlib

from support.conversations.handoff import Handoff, Trigger
from support.models import Conversation, Mode, Policy


def in_rollout(person: str, policy: Policy) -> bool:
    """A person's place never changes, so raising the share only ever adds people."""
    place = int.from_bytes(hashlib.sha256(person.encode()).digest()[:8]) % 100
    return place < policy.rollout_percent


def straight_to_staff(conversation: Conversation, policy: Policy) -> Handoff | None:
    """A guest is known only by their conversation."""
    if policy.mode == Mode.OFF:
        return Handoff(Trigger.AGENT_OFF)
    if not in_rollout(conversation.context.customer or str(conversation.id), policy):
        return Handoff(Trigger.ROLLOUT)
    return None
