"""Erases a person or a conversation, once nothing is unsettled. The trail still verifies."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.models import ActorKind
from audit.privacy.free_space import purge_free_space
from audit.privacy.models import Erasure
from audit.privacy.registry import Person, directory, holders
from audit.trail.events import CUSTOMER_ERASED, SYSTEM, Actor, record

# Longer than any call to a model or a store, whose answer is recorded when it comes.
STRAGGLERS = timedelta(minutes=2)


class NotWaiting(Exception):
    """There is no erasure to cancel. Its text is for staff."""


def erase_person(*, person: Person, actor: Actor) -> list[str]:
    """Returns what it waits for, if anything. Then a worker erases them once that is settled."""
    holding = sorted(map(str, person.search()))  # searched first, so that no writer waits
    with transaction.atomic():
        visits = [] if person.customer else holding
        erasure = _order(actor, visits, customer=person.customer, visitor=person.visitor)
        unsettled = _attempt(erasure, person)
    _purge()
    return unsettled


def erase_one_conversation(*, conversation: UUID, actor: Actor) -> list[str]:
    """Like `erase_person`. Its customer's account, orders and other conversations stay."""
    with transaction.atomic():
        unsettled = _attempt_conversation(_order(actor, [], conversation=conversation))
    _purge()
    return unsettled


@transaction.atomic
def cancel_erasure(*, erasures: QuerySet[Erasure], actor: Actor) -> None:
    """Only while it waits, which is when nothing has been erased yet."""
    if not (waiting := list(erasures.filter(done_at=None).select_for_update())):
        raise NotWaiting(_("No such erasure is waiting. It has been carried out, or cancelled."))
    for erasure in waiting:
        erasure.note("erasure.cancelled", actor)
        erasure.delete()


def continue_erasures() -> None:
    for erasure in Erasure.objects.filter(done_at=None):
        if waits_for(erasure):  # asked first, to spare the locks and the search
            continue
        if erasure.conversation:
            _attempt_conversation(erasure)
        else:
            person = directory().person_of(erasure)
            person.search()  # now, so that no writer waits for it
            _attempt(erasure, person)
    for erasure in Erasure.objects.filter(swept=False):
        # In either direction, because the clock may have been set back.
        if erasure.done_at and abs(timezone.now() - erasure.done_at) > STRAGGLERS:
            _sweep(erasure)
    _purge()


def waits_for(erasure: Erasure) -> list[str]:
    if erasure.conversation:
        return list_unsettled_in(directory().conversation(erasure.conversation))
    return list_unsettled(directory().person_of(erasure))


def list_unsettled(person: Person) -> list[str]:
    """Say what must be over before their details can go."""
    return [line for holder in holders() for line in holder.list_unsettled(person)]


def list_unsettled_in(conversations: QuerySet[Any]) -> list[str]:
    return [line for holder in holders() for line in holder.list_unsettled_in(conversations)]


def empty_conversation(pk: UUID, actor: Actor, rule: str) -> bool:
    """Erase a conversation's content now. Return whether there was any."""
    with directory().changing(pk) as conversation:
        # The highest app goes first, because closing its work adds to what the lower ones hold.
        found = [each.erase_conversation(conversation, actor, rule) for each in reversed(holders())]
    return any(found)


def _order(actor: Actor, visits: list[str], **whom: Any) -> Erasure:
    details = {"ordered_by": actor.id, "visits": visits}
    erasure, new = Erasure.objects.get_or_create(**whom, done_at=None, defaults=details)
    if new:
        erasure.note("erasure.ordered", actor)
    return erasure


def _still_waits(erasure: Erasure) -> bool:
    """Locks it, so that it is carried out or cancelled only once."""
    return bool(Erasure.objects.select_for_update().filter(pk=erasure.pk, done_at=None).first())


def _orderer(erasure: Erasure) -> Actor:
    return Actor(ActorKind.STAFF, erasure.ordered_by) if erasure.ordered_by else SYSTEM


@transaction.atomic
def _attempt_conversation(erasure: Erasure) -> list[str]:
    if not _still_waits(erasure):
        return []
    assert erasure.conversation is not None
    one = directory().conversation(erasure.conversation)
    held = list(one.select_for_update(no_key=True).values_list("pk", flat=True))
    if unsettled := list_unsettled_in(one):
        return unsettled
    for conversation in held:
        empty_conversation(conversation, _orderer(erasure), "erasure")
    Erasure.objects.filter(pk=erasure.pk).update(done_at=timezone.now())
    return []


@transaction.atomic
def _attempt(erasure: Erasure, person: Person) -> list[str]:
    if not _still_waits(erasure):
        return []
    for holder in holders():
        holder.lock(person)
    conversations = list(person.conversations().order_by("pk").values_list("pk", flat=True))
    if unsettled := list_unsettled(person):
        return unsettled
    actor = _orderer(erasure)
    conversations += person.visits().values_list("pk", flat=True)
    for conversation in conversations:
        empty_conversation(conversation, actor, "erasure")
    _redact_mentions(person, actor)
    for holder in reversed(holders()):
        holder.erase(person, actor, erasure.repeats or timezone.now())
    for customer in sorted(person.ids) or [""]:
        record(CUSTOMER_ERASED, actor=actor, customer=customer, erasure=erasure.pk)
    emptied = sorted(map(str, conversations))
    Erasure.objects.filter(pk=erasure.pk).update(done_at=timezone.now(), visits=emptied)
    return []


def _redact_mentions(person: Person, actor: Actor) -> None:
    for mentioning in person.mentions():
        redact = person.redactor(mentioning)
        with directory().changing(mentioning.pk) as conversation:
            for holder in reversed(holders()):
                holder.redact_conversation(conversation, redact, actor)


def _sweep(erasure: Erasure) -> None:
    earlier = list(directory().emptied_by(erasure).values_list("pk", flat=True))
    found = [empty_conversation(conversation, SYSTEM, "erasure") for conversation in earlier]
    again = {"purged": False} if any(found) else {}
    Erasure.objects.filter(pk=erasure.pk).update(swept=True, **again)


def _purge() -> None:
    waiting = Erasure.objects.filter(purged=False).exclude(done_at=None).order_by("done_at")
    if due := list(waiting):
        assert due[0].done_at is not None
        if purge_free_space(wanted_since=due[0].done_at):
            waiting.filter(pk__in=[erasure.pk for erasure in due]).update(purged=True)
