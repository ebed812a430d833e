"""Erases one person, once nothing is unsettled. The trail keeps its events, and still verifies."""

from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from audit.models import ActorKind, Content
from audit.trail import CUSTOMER_ERASED, SYSTEM, Actor, record
from config.compliance.free_space import purge_free_space
from config.compliance.models import Erasure
from config.compliance.people import Person, person_of
from config.compliance.unsettled import list_unsettled
from config.uploads.models import Upload
from escalations.erasing import erase_casework
from orders.erasing import erase_customers
from orders.models import Customer
from support.conversations import changing
from support.erasing import erase_conversation
from support.models import Mail

# Longer than any call to a model or a store, whose answer is recorded when it comes.
STRAGGLERS = timedelta(minutes=2)


def erase_person(*, person: Person, actor: Actor) -> list[str]:
    """Returns what it waits for, if anything. Then a worker erases them once that is settled."""
    visits = [] if person.customer else sorted(str(each.pk) for each in person.mentions())
    with transaction.atomic():
        erasure, new = Erasure.objects.get_or_create(
            customer=person.customer, visits=visits, done_at=None, defaults={"ordered_by": actor.id}
        )
        if new:
            record("erasure.ordered", actor=actor, customer=person.customer, erasure=erasure.pk)
        waits_for = _attempt(erasure, person)
    _purge()
    return waits_for


def continue_erasures() -> None:
    for erasure in Erasure.objects.filter(done_at=None):
        person = person_of(erasure)
        if not list_unsettled(person):  # asked first, to spare the locks
            _attempt(erasure, person)
    for erasure in Erasure.objects.filter(swept=False, done_at__lt=timezone.now() - STRAGGLERS):
        _sweep(erasure)
    _purge()


def empty_conversation(conversation_id: UUID, actor: Actor, rule: str) -> bool:
    """Returns whether it found any content."""
    with changing(conversation_id) as conversation:
        erase_casework(conversation, actor)
        return erase_conversation(conversation, actor, rule)


@transaction.atomic
def _attempt(erasure: Erasure, person: Person) -> list[str]:
    if not Erasure.objects.select_for_update().filter(pk=erasure.pk, done_at=None).first():
        return []
    # In the order that a write takes them, so that none begins between the look and the erasure.
    theirs = person.conversations().order_by("pk").select_for_update(no_key=True, of=["self"])
    customers = Customer.objects.filter(pk__in=person.ids).order_by("pk")
    list(customers.select_for_update(no_key=True).values_list("pk"))
    conversations = list(theirs.values_list("pk", flat=True))
    if waits_for := list_unsettled(person):
        return waits_for
    actor = Actor(ActorKind.STAFF, erasure.ordered_by) if erasure.ordered_by else SYSTEM
    conversations += person.mentions().values_list("pk", flat=True)
    for conversation in conversations:
        empty_conversation(conversation, actor, "erasure")
    person.codes().update(customer=None)
    if person.customer:
        erase_customers(person.ids, person.emails, at=erasure.repeats or timezone.now())
    _erase_mail(person)
    _erase_import_findings(person)
    loose = Content.objects.filter(event__conversation=None, event__customer__in=person.ids)
    loose.delete()
    for customer in sorted(person.ids) or [""]:
        record(CUSTOMER_ERASED, actor=actor, customer=customer, erasure=erasure.pk)
    Erasure.objects.filter(pk=erasure.pk).update(done_at=timezone.now())
    return []


def _sweep(erasure: Erasure) -> None:
    theirs = person_of(erasure).conversations()
    earlier = list(theirs.filter(started_at__lte=erasure.done_at).values_list("pk", flat=True))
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


def _erase_import_findings(person: Person) -> None:
    """The reasons for refusing a file quote it."""
    words = [*person.emails, *filter(None, [person.name.lower()])]
    for upload in Upload.objects.exclude(findings=[]):
        kept = [line for line in upload.findings if not any(w in line.lower() for w in words)]
        if kept != upload.findings:
            Upload.objects.filter(pk=upload.pk).update(findings=kept)
