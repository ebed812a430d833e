"""A signed-in customer's conversations, on whichever device they began."""

from datetime import datetime
from uuid import UUID

from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from pydantic import BaseModel

from support.channels.chat.widget.tokens import issue_token
from support.conversations.changes import changing
from support.identity.verification import Identity, bind_identity
from support.models import Author, Control, Conversation, Message

LATEST = 20


class Entry(BaseModel):
    id: UUID
    title: str
    at: datetime
    control: Control
    unread: int


class History(BaseModel):
    results: list[Entry]


def list_conversations(*, identity: Identity) -> History:
    first = Message.objects.filter(conversation=OuterRef("pk"), author=Author.CUSTOMER)
    unread = Q(messages__seq__gt=Coalesce(F("marker__shown_seq"), 0)) & Q(
        messages__author__in=[Author.AGENT, Author.STAFF, Author.SYSTEM]
    )
    rows = (
        Conversation.objects.filter(context__customer=identity.customer.id, last_seq__gt=0)
        .filter(erased_at=None)
        .annotate(first=Subquery(first.values("text")[:1]), unread=Count("messages", filter=unread))
        .order_by("-active_at")[:LATEST]
    )
    return History(
        results=[
            Entry(
                id=row.id,
                title=(row.first or "")[:100],
                at=row.active_at,
                control=Control(row.control),
                unread=row.unread,
            )
            for row in rows
        ]
    )


def open_conversation(*, conversation_id: UUID, identity: Identity) -> str:
    """Returns a token. Another customer's conversation and a missing one look the same."""
    Conversation.objects.get(
        pk=conversation_id, context__customer=identity.customer.id, erased_at=None
    )
    with changing(conversation_id) as conversation:
        token = issue_token(conversation, alone=conversation.context.lapsed)
        bind_identity(conversation, identity)
    return token
