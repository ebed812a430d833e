"""What a worker does with a conversation: take its lease, and work until nothing is left."""

import logging
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.utils import translation

from audit.trail.events import AGENT
from support.agent.commit import commit_turn
from support.agent.readers import think
from support.agent.seats import NoSeat
from support.agent.state import State
from support.agent.turn import Turn
from support.conversations.changes import load, next_action
from support.conversations.handoff import Handoff, Trigger, hand_off
from support.conversations.lease import Lease, LeaseLost
from support.models import Author, Conversation, Policy, Status
from support.models.action import FOR_A_WORKER
from support.tools import actions, approvals
from support.tools.runner import MustWait, run_action

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4


def work_on(conversation_id: UUID, *, seated: bool = True) -> bool:
    """Safe to call at any time, any number of times: the database says what there is to do.

    Returns False if what is left needs Claude, which only a caller with a seat may wait for.
    """
    lease = Lease.take(conversation_id)
    try:
        while lease and lease.held:
            with translation.override(lease.conversation.language):
                _step(lease, seated)
    except LeaseLost:
        log.info("Conversation %s changed hands during a turn", conversation_id)
    except MustWait:
        assert lease is not None
        lease.postpone()
    except NoSeat:
        assert lease is not None
        lease.stand_in_line()
        return False
    return True


def _step(lease: Lease, seated: bool) -> None:
    conversation = lease.conversation
    action = next_action(conversation)
    if conversation.attempts > MAX_ATTEMPTS:
        _give_up(lease, "It stopped a worker each time it was tried.")
        return
    try:
        if action:
            run_action(lease, action)
            lease.conversation = load(conversation.id)
        else:
            _take_turn(lease, seated)
    except (LeaseLost, MustWait, NoSeat, OperationalError, InterfaceError):
        raise  # with the database away, the sweeper's next try is the best hope
    except Exception as error:
        log.exception("A turn failed in conversation %s", conversation.id)
        _give_up(lease, f"The agent failed with {type(error).__name__}. The log has the details.")


def _give_up(lease: Lease, detail: str) -> None:
    with lease.changing() as conversation:
        hand_off(conversation, Handoff(Trigger.TOOL_FAILURE, "internal_error", detail))
        for action in conversation.actions.filter(status__in=FOR_A_WORKER):
            status = Status.UNKNOWN if action.status == Status.RUNNING else Status.VOID
            actions.move(conversation, action, status, AGENT, rule="internal_error")
            if status is Status.VOID:
                approvals.tell_not_done(conversation, action)


def _take_turn(lease: Lease, seated: bool) -> None:
    before = lease.conversation
    if not before.agent_has_work:
        with lease.changing():  # which lets the lease go
            return
    unread = {"seq__gt": before.read_seq, "seq__lte": before.heard_seq}
    messages = list(before.messages.filter(recipient=Author.AGENT, **unread))
    turn = Turn(lease, Policy.current(), State.load(before), actions.pending_card(before))
    turn, reading = think(turn, messages, seated=seated)
    with lease.changing() as conversation, translation.override(before.language):
        conversation.read_seq, conversation.language = before.heard_seq, before.language
        # If something else changed meanwhile, it may be what a task is waiting for.
        conversation.resume &= conversation.revision != before.revision
        commit_turn(conversation, turn, reading)
        _restart_the_wait(conversation, before)


def _restart_the_wait(conversation: Conversation, before: Conversation) -> None:
    """A customer who is being answered has not been waiting since the agent was last idle."""
    if conversation.heard_seq > conversation.read_seq:
        unread = {"recipient": Author.AGENT, "seq__gt": conversation.read_seq}
        first = conversation.messages.filter(**unread).first()
        conversation.due_at = first.at if first else None
    elif before.heard_seq == before.read_seq:  # it went on after a write, whose receipt they have
        conversation.due_at = None
