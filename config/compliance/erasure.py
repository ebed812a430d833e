"""Erases a person or a conversation, once nothing is unsettled. The trail still verifies."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.models import ActorKind, Content
from audit.trail.events import CUSTOMER_ERASED, SYSTEM, Actor, record
from config.compliance.free_space import purge_free_space
from config.compliance.models import Erasure
from config.compliance.people import Person, person_of
from config.compliance.redaction import redact_mentions
from config.compliance.unsettled import list_unsettled, list_unsettled_in, waits_for
from escalations.erasure import erase_casework
from orders.erasure import erase_customers
from orders.errors import Refusal
from orders.models import Customer
from support.conversations.changes import changing
from support.erasure import erase_conversation
from support.models import Conversation, Mail

# Longer than any call to a model or a store, whose answer is recorded when it comes.
STRAGGLERS = timedelta(minutes=2)


def erase_person(*, person: Person, actor: Actor) -> list[str]:
    """Returns what it waits for, if anything. Then a worker erases them once that is settled."""
    holding = sorted(map(str, person.elsewhere.all))  # searched first, so that no writer waits
    with transaction.atomic():
        visits = [] if person.customer else holding
        erasure = _order(actor, visits, customer=person.customer, visitor=person.visitor)
        unsettled = _attempt(erasure, person)
    _purge()
    return unsettled


def erase_one_conversation(*, conversation: Conversation, actor: Actor) -> list[str]:
    """Like `erase_person`. Its customer's account, orders and other conversations stay."""
    with transaction.atomic():
        unsettled = _attempt_conversation(_order(actor, [], conversation=conversation.pk))
    _purge()
    return unsettled


@transaction.atomic
def cancel_erasure(*, erasures: QuerySet[Erasure], actor: Actor) -> None:
    """Only while it waits, which is when nothing has been erased yet."""
    if not (waiting := list(erasures.filter(done_at=None).select_for_update())):
        message = _("No such erasure is waiting. It has been carried out, or cancelled.")
        raise Refusal("NOT_WAITING", message)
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
            person = person_of(erasure)
            person.elsewhere  # noqa: B018  (searched now, so that no writer waits for it)
            _attempt(erasure, person)
    for erasure in Erasure.objects.filter(swept=False):
        # In either direction, because the clock may have been set back.
        if erasure.done_at and abs(timezone.now() - erasure.done_at) > STRAGGLERS:
            _sweep(erasure)
    _purge()


def empty_conversation(conversation_id: UUID, actor: Actor, rule: str) -> bool:
    """Returns whether it found any content."""
    with changing(conversation_id) as conversation:
        erase_casework(conversation, actor)
        return erase_conversation(conversation, actor, rule)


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
    one = Conversation.objects.filter(pk=erasure.conversation)  # a restored backup may lack it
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
    # In the order that a write takes them, so that none begins between the look and the erasure.
    theirs = person.conversations().order_by("pk").select_for_update(no_key=True, of=["self"])
    customers = Customer.objects.filter(pk__in=person.ids).order_by("pk")
    list(customers.select_for_update(no_key=True).values_list("pk"))
    conversations = list(theirs.values_list("pk", flat=True))
    if unsettled := list_unsettled(person):
        return unsettled
    actor = _orderer(erasure)
    conversations += person.visits().values_list("pk", flat=True)
    for conversation in conversations:
        empty_conversation(conversation, actor, "erasure")
    person.codes().update(customer=None)
    _erase_mail(person)
    loose = Content.objects.filter(event__conversation=None, event__customer__in=person.ids)
    loose.delete()
    redact_mentions(person, actor)
    if person.customer:
        erase_customers(person.ids, person.emails, at=erasure.repeats or timezone.now())
    for customer in sorted(person.ids) or [""]:
        record(CUSTOMER_ERASED, actor=actor, customer=customer, erasure=erasure.pk)
    emptied = sorted(map(str, conversations))
    Erasure.objects.filter(pk=erasure.pk).update(done_at=timezone.now(), visits=emptied)
    return []


def _sweep(erasure: Erasure) -> None:
    theirs = person_of(erasure).conversations().filter(started_at__lte=erasure.done_at)
    listed = filter(None, [*erasure.visits, erasure.conversation])
    emptied = Conversation.objects.filter(pk__in=list(listed)).exclude(erased_at=None)
    earlier = list((theirs | emptied).values_list("pk", flat=True))
    found = [empty_conversation(conversation, SYSTEM, "erasure") for conversation in earlier]
    again = {"purged": False} if any(found) else {}
    Erasure.objects.filter(pk=erasure.pk).update(swept=True, **again)


def _purge() -> None:
    waiting = Erasure.objects.filter(purged=False).exclude(done_at=None).order_by("done_at")
    if due := list(waiting):
        assert due[0].done_at is not None
        if purge_free_space(wanted_since=due[0].done_at):
            waiting.filter(pk__in=[erasure.pk for erasure in due]).update(purged=True)


def _erase_mail(person: Person) -> None:
    Mail.objects.alias(lower=Lower("to")).filter(lower__in=person.emails).delete()
    if folder := getattr(settings, "EMAIL_FILE_PATH", None):
        for file in Path(folder).glob("*.log"):
            lines = file.read_text(errors="replace").lower().splitlines()
            if any(f"to: {email}" in lines for email in person.emails):
                file.unlink(missing_ok=True)
