"""The one way to change a conversation, and to add a message to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from audit.models import ActorKind
from audit.trail import Actor, record
from support import live
from support.models import Author, Conversation, Message
from support.models.action import FOR_A_WORKER
from support.replies import Reply


def with_context() -> QuerySet[Conversation]:
    return Conversation.objects.select_related("context")


@contextmanager
def changing(conversation_id: UUID) -> Iterator[Conversation]:
    """Locks the conversation, saves it afterwards, and on commit wakes whoever should know."""
    with transaction.atomic():
        conversation = Conversation.objects.select_for_update(no_key=True).get(pk=conversation_id)
        was_frozen = conversation.frozen
        with translation.override(conversation.language):
            yield conversation
        now = timezone.now()
        if (
            conversation.agent_has_work
            or conversation.actions.filter(status__in=FOR_A_WORKER).exists()
        ):
            conversation.due_at = conversation.due_at or now
            if conversation.lease_until is None or conversation.lease_until < now:
                transaction.on_commit(lambda: wake_worker(conversation_id), robust=True)
        else:
            conversation.due_at = conversation.lease_until = None
        conversation.revision += 1
        conversation.save()
        live.nudge(live.group_of(conversation_id))
        if was_frozen or conversation.frozen:
            live.nudge(live.INBOX)


def wake_worker(conversation_id: UUID) -> None:
    """If the broker loses this, the sweeper does it again."""
    expires = timedelta(minutes=1).total_seconds()
    current_app.send_task("support.take_turn", [str(conversation_id)], expires=expires, retry=False)


def note(name: str, conversation: Conversation, actor: Actor, **facts: Any) -> None:
    """Records an audit event about this conversation."""
    customer = conversation.context.customer
    record(name, actor=actor, conversation=conversation.id, customer=customer, **facts)


def customer_of(conversation: Conversation) -> Actor:
    return Actor.customer(conversation.context.customer)


def add_message(
    conversation: Conversation, actor: Actor, reply: Reply | str, **fields: Any
) -> Message:
    """The conversation must be locked by `changing`."""
    reply = Reply(lead=reply) if isinstance(reply, str) else reply
    conversation.last_seq += 1
    conversation.active_at = timezone.now()
    context = conversation.context
    # With the identity lapsed the agent can look nothing up, but staff and receipts still can.
    knows_customer = context.verified or (context.lapsed and actor.kind is ActorKind.STAFF)
    fields.setdefault("private", knows_customer)
    message = Message.objects.create(
        conversation=conversation,
        seq=conversation.last_seq,
        author=Author(actor.kind),
        text=reply.text,
        extra=reply.extra | fields.pop("extra", {}),
        **fields,
    )
    note("message.sent", conversation, actor, seq=message.seq, personal={"text": message.text})
    return message
