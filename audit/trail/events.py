"""Writes to the trail. Call `record` inside the transaction that makes the change."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.utils import timezone
from pydantic_core import to_json, to_jsonable_python

from audit.database.storable import clean
from audit.models import ActorKind, Content, Event
from audit.trail.staff_names import with_staff


@dataclass(frozen=True)
class Actor:
    kind: ActorKind
    id: str = ""

    @classmethod
    def staff(cls, user: AbstractBaseUser | AnonymousUser) -> "Actor":
        return cls(ActorKind.STAFF, user.get_username())

    @classmethod
    def customer(cls, customer_id: str) -> "Actor":
        return cls(ActorKind.CUSTOMER, customer_id)


AGENT = Actor(ActorKind.AGENT)
SYSTEM = Actor(ActorKind.SYSTEM)

# Only these events account for content that is gone.
CONVERSATION_ERASED = "conversation.erased"
CUSTOMER_ERASED = "customer.erased"
EXPIRED = "content.expired"  # outside conversations, of the events up to `through`

SAME_AS = "same_as"  # a fact: the earlier event of its conversation that holds its content

VIEWED = "conversation.viewed"
SITTING = timedelta(minutes=30)

Entry = tuple[Event, str, str]  # with its content's salt and body

_held: ContextVar[list[Entry] | None] = ContextVar("held", default=None)


def record(
    name: str,
    *,
    actor: Actor,
    conversation: UUID | None = None,
    customer: str = "",
    order: str = "",
    tool: str = "",
    rule: str = "",
    personal: dict[str, Any] | None = None,
    **facts: Any,
) -> Event:
    """`facts` stay for good. Whatever a person wrote, or describes one, belongs in `personal`."""
    salt = secrets.token_hex(16)
    body = to_json(clean(personal)).decode() if personal else ""
    event = Event(
        name=name,
        actor_kind=actor.kind,
        actor=actor.id,
        conversation=conversation,
        customer=customer,
        order=order,
        tool=tool,
        rule=rule,
        data=to_jsonable_python(clean(facts)),
        content_hash=hash_content(salt, body) if body else "",
    )
    held = _held.get()
    if held is None or transaction.get_connection().in_atomic_block:
        _store([(event, salt, body)])
    else:
        held.append((event, salt, body))
    return event


@contextmanager
def one_commit() -> Iterator[None]:
    """Events that describe no change, such as reads, commit together as the block ends."""
    held: list[Entry] = []
    outside = _held.set(held)
    try:
        yield
    finally:
        _held.reset(outside)
        if held:
            _store(held)


def _store(entries: list[Entry]) -> None:
    with transaction.atomic(savepoint=False):
        for event, salt, body in entries:
            event.save(force_insert=True)
            if body:
                Content.objects.create(event=event, salt=salt, body=body)


def hash_content(salt: str, body: str) -> str:
    return hashlib.sha256(f"{salt}{body}".encode()).hexdigest()


def personal_part(event: Event) -> dict[str, Any]:
    """Empty when the event never had one, or it was erased."""
    if earlier := event.data.get(SAME_AS):
        body = Content.objects.filter(pk=earlier).values_list("body", flat=True).first()
        return dict(json.loads(body or "{}"))
    if not event.content_hash or not hasattr(event, "content"):
        return {}
    return dict(json.loads(event.content.body))


def record_look(conversation: UUID, customer: str, staff: AbstractBaseUser | AnonymousUser) -> None:
    """An open page asks again whenever something changes, so one event stands for a sitting."""
    actor = Actor.staff(staff)
    looks = with_staff(Event.objects.filter(conversation=conversation, name=VIEWED))
    looks = looks.filter(staff=actor.id)
    if not any(at > timezone.now() - SITTING for at in looks.values_list("at", flat=True)):
        record(VIEWED, actor=actor, conversation=conversation, customer=customer)
