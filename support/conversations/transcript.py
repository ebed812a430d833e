"""A conversation as clients are shown it: the same over HTTP and over a socket."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone, translation
from pydantic import BaseModel

from support.channels.chat.widget.ratings import may_rate
from support.models import Action, Author, Control, Conversation, Message, Status
from support.models.widget import ReadMarker
from support.tools.cards import describe


class MessageView(BaseModel):
    seq: int
    author: Author
    text: str
    at: datetime
    name: str
    recipient: str
    client_id: UUID | None
    extra: dict[str, Any]

    @classmethod
    def of(cls, message: Message) -> "MessageView":
        return cls.model_validate(message, from_attributes=True)


class ProposalView(BaseModel):
    id: UUID
    tool: str


class SuspendedView(BaseModel):
    id: UUID
    title: str


class Transcript(BaseModel):
    revision: int
    control: Control
    busy: bool
    verified: bool
    locked: bool
    messages: list[MessageView]
    proposal: ProposalView | None
    cards: dict[UUID, Status]
    suspended: list[SuspendedView]  # waiting for approval, with or without a card
    shown_seq: int  # the last message that the customer has had on screen
    hidden_seq: int  # while locked, the last message that is withheld
    needs_contact: bool
    may_rate: bool


def read_transcript(
    conversation: Conversation, after: int = 0, *, staff: bool = False
) -> Transcript:
    """The messages since `after`, with all the state that a client may have missed."""
    context = conversation.context
    locked = context.lapsed and not staff
    # The upper bound keeps the messages in step with the row that `busy` was read from.
    wanted = {"seq__gt": after, "seq__lte": conversation.last_seq}
    public = {"private": False} if locked else {}
    messages = conversation.messages.filter(**wanted, **public)
    cards, proposal, now = {}, None, timezone.now()
    actions = Action.objects.filter(conversation=conversation).only("status", "tool", "expires_at")
    for action in [] if locked else actions:
        waiting = action.status == Status.PROPOSED
        cards[action.id] = Status.EXPIRED if waiting and action.expires_at <= now else action.status
        if cards[action.id] == Status.PROPOSED:
            proposal = ProposalView(id=action.id, tool=action.tool)
    hidden = conversation.messages.filter(private=True).last() if locked else None
    marker = ReadMarker.objects.filter(pk=conversation.id).first()
    return Transcript(
        revision=conversation.revision,
        control=conversation.control,
        busy=conversation.due_at is not None,
        verified=context.verified,
        locked=locked,
        messages=[MessageView.of(message) for message in messages],
        proposal=proposal,
        cards=cards,
        suspended=_suspended(conversation) if Status.SUSPENDED in cards.values() else [],
        shown_seq=marker.shown_seq if marker else 0,
        hidden_seq=hidden.seq if hidden else 0,
        needs_contact=conversation.frozen and not context.customer and not context.email,
        may_rate=may_rate(conversation),
    )


def _suspended(conversation: Conversation) -> list[SuspendedView]:
    actions = conversation.actions.filter(status=Status.SUSPENDED)
    with translation.override(conversation.language):
        return [SuspendedView(id=action.id, title=describe(action)) for action in actions]
