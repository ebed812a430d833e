"""Turns Shopify's privacy webhooks into dated tasks. A person still decides, and does it."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audit.trail.events import SYSTEM, record
from config.compliance.people import Person, find_person
from escalations.models import StaffTask
from orders.errors import Refusal
from orders.stores.shopify.webhook import Subject, privacy_requested
from support import signals
from support.conversations.changes import changing
from support.workflows.erase_data import TERM


@receiver(privacy_requested)
@transaction.atomic
def take_request(topic: str, customer: Subject | None, **_rest: Any) -> None:
    """The trail says that it came, even when nothing is held about that person."""
    known_as = str(customer.id or "") if customer else ""
    for person in _find(known_as, customer.email or "") if customer else ():
        _open_task(person, erase=topic == "customers/redact")
    record("shopify.privacy_requested", actor=SYSTEM, customer=known_as, summary=topic)


def _find(customer: str, email: str) -> list[Person]:
    """An address can also lead to a visitor, or to an account that Shopify has merged away."""
    people: dict[str, Person] = {}
    for key in (customer, email):
        with suppress(Refusal):
            person = find_person(key)
            people[person.customer] = person
    return list(people.values())


def _open_task(person: Person, *, erase: bool) -> None:
    """On their latest conversation. Without one, nothing about them is held."""
    for theirs in (person.conversations(), person.visits()):
        if latest := theirs.filter(erased_at=None).order_by("-active_at").first():
            break
    else:
        return
    if erase:
        kind, details = StaffTask.Kind.ERASE_DATA, _("Shopify asks for their data to be erased.")
    else:
        kind = StaffTask.Kind.SEND_DATA
        details = _(
            "Shopify asks for a copy of their data. Download it under Privacy, and send it."
        )
    with changing(latest.pk) as conversation:
        signals.ask_staff(
            conversation,
            kind=kind,
            details=details,
            key=f"{'erase' if erase else 'send'}:{person.customer or latest.pk}",
            due_on=timezone.localdate() + TERM,
        )
