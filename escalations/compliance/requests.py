"""Turns a store's privacy requests into dated tasks. A person still decides, and does it."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from audit.privacy.registry import Person
from escalations.models import StaffTask
from orders.errors import Refusal
from orders.privacy_requests import privacy_requested
from support import signals
from support.conversations.changes import changing
from support.privacy.people import find_person
from support.workflows.erase_data import TERM


@receiver(privacy_requested)
@transaction.atomic
def take_request(store: str, kind: str, customer: str, email: str, **_rest: Any) -> None:
    for person in _find(customer, email):
        _open_task(person, store, erase=kind == "erase")


def _find(customer: str, email: str) -> list[Person]:
    """An address can also lead to a visitor, or to an account that the store has merged away."""
    people: dict[str, Person] = {}
    for key in (customer, email):
        with suppress(Refusal):
            person = find_person(key)
            people[person.customer] = person
    return list(people.values())


def _open_task(person: Person, store: str, *, erase: bool) -> None:
    """On their latest conversation. Without one, nothing about them is held."""
    for theirs in (person.conversations(), person.visits()):
        if latest := theirs.filter(erased_at=None).order_by("-active_at").first():
            break
    else:
        return
    if erase:
        kind, details = StaffTask.Kind.ERASE_DATA, _("{store} asks for their data to be erased.")
    else:
        kind = StaffTask.Kind.SEND_DATA
        details = _(
            "{store} asks for a copy of their data. Download it under Privacy, and send it."
        )
    with changing(latest.pk) as conversation:
        signals.ask_staff(
            conversation,
            kind=kind,
            details=format_lazy(details, store=store),
            key=f"{'erase' if erase else 'send'}:{person.customer or latest.pk}",
            due_on=timezone.localdate() + TERM,
        )
