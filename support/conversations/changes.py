"""Locks and changes a conversation, and adds its messages. Nothing else does."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import current_app
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from audit.database.commits import after_commit
from audit.models import ActorKind
from audit.trail.events import Actor, record, record_look
from support.conversations import live
from support.conversations.replies import Reply
from support.models import Action, Author, Conversation, CustomerContext, Message
from support.models.action import FOR_A_WORKER


def with_context() -> QuerySet[Conversation]:
    return Conversation.objects.select_related("context")


def load(conversation_id: UUID, *, lock: bool = False) -> Conversation:
    """With its context, which is read second so that it is as the lock's last holder left it."""
    rows = Conversation.objects.select_for_update(no_key=True) if lock else Conversation.objects
    conversation = rows.get(pk=conversation_id)
    conversation.context = CustomerContext.objects.get(pk=conversation_id)
    return conversation


def next_action(conversation: Conversation) -> Action | None:
    """The oldest that is waiting for a worker."""
    return Action.objects.filter(conversation=conversation, status__in=FOR_A_WORKER).first()


@contextmanager
def changing(conversation_id: UUID) -> Iterator[Conversation]:
    """Locks the conversation, saves it afterwards, and on commit wakes whoever should know."""
    with transaction.atomic():
        conversation = load(conversation_id, lock=True)
        was_frozen, before = conversation.frozen, _columns(conversation)
        with translation.override(conversation.language):
            yield conversation
        now = timezone.now()
        if conversation.agent_has_work or next_action(conversation):
            conversation.due_at = conversation.due_at or now
            if conversation.lease_until is None or conversation.lease_until < now:
                after_commit(wake_worker, conversation_id)
        else:
            conversation.due_at = conversation.lease_until = None
        conversation.revision += 1
        after = _columns(conversation)
        conversation.save(update_fields=[name for name in after if after[name] != before[name]])
        live.nudge(live.group_of(conversation_id))
        if was_frozen or conversation.frozen:
            live.nudge(live.INBOX)


def _columns(conversation: Conversation) -> dict[str, Any]:
    return {f.attname: getattr(conversation, f.attname) for f in conversation._meta.concrete_fields}


def wake_worker(conversation_id: UUID) -> None:
    """Ask a worker to take a turn. If the broker loses this, the sweeper does it again."""
    expires = timedelta(minutes=1).total_seconds()
    current_app.send_task("support.take_turn", [str(conversation_id)], expires=expires, retry=False)


def note(name: str, conversation: Conversation, actor: Actor, **facts: Any) -> None:
    """Records an audit event about this conversation."""
    customer = conversation.context.customer
    record(name, actor=actor, conversation=conversation.id, customer=customer, **facts)


def note_look(conversation: Conversation, staff: AbstractBaseUser | AnonymousUser) -> None:
    """Record that staff saw a conversation.

    Call it wherever staff are shown a conversation's content.
    """
    record_look(conversation.id, conversation.context.customer, staff)


def customer_of(conversation: Conversation) -> Actor:
    return Actor.customer(conversation.context.customer)


def add_message(
    conversation: Conversation, actor: Actor, reply: Reply | str, **fields: Any
) -> Message:
    """Add the next message. The conversation must be locked by `changing`."""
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
