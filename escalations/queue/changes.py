"""Locks a conversation for a change by staff, and records what was refused."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import cast
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from audit.trail.events import Actor
from escalations.models import Escalation
from escalations.queue import cases
from escalations.staff import team
from orders.errors import Category, Refusal
from orders.models import Customer
from support.conversations.changes import changing, note, with_context
from support.conversations.handoff import Handoff, Trigger
from support.models import Conversation, CustomerContext
from support.tools import approvals


def refuse(code: str, message: StrOrPromise, category: Category = Category.BUSINESS) -> Refusal:
    """Takes a lazy message, because under the lock the active language is the customer's."""
    return Refusal(code, cast(str, message), category)


@contextmanager
def working_in(
    conversation_id: UUID, staff: User, *, even_erased: bool = False, in_the_books: bool = False
) -> Iterator[Conversation]:
    """`in_the_books` is for work that also changes the customer's orders in the built-in store."""
    books = _locking_books(conversation_id) if in_the_books else nullcontext()
    try:
        with books, changing(conversation_id) as conversation:
            if not even_erased:
                require_unerased(conversation)
            yield conversation
            team.mark_seen(staff)
    except Refusal as refusal:
        unchanged = with_context().get(pk=conversation_id)
        personal = {"text": str(refusal.message)}
        note("staff.refused", unchanged, Actor.staff(staff), rule=refusal.code, personal=personal)
        raise


@contextmanager
def _locking_books(conversation_id: UUID) -> Iterator[None]:
    """Everywhere, the customer's lock comes before the conversation's."""
    customer = CustomerContext.objects.get(pk=conversation_id).customer
    with transaction.atomic():
        Customer.objects.select_for_update(no_key=True).filter(pk=customer).first()
        yield


@contextmanager
def working_on(case: Escalation, staff: User) -> Iterator[Conversation]:
    """A stale screen must not act on a later escalation of the same conversation."""
    with working_in(case.conversation_id, staff) as conversation:
        case.refresh_from_db()
        require_open(case)
        yield conversation


def require_unerased(conversation: Conversation) -> None:
    if conversation.erased_at:
        raise refuse("ERASED", _("This conversation has been erased."))


def require_open(case: Escalation) -> None:
    if case.closed_at:
        raise refuse("ESCALATION_CLOSED", _("This has already been handed back or resolved."))


def require_read(conversation: Conversation, seen: int | None) -> None:
    if seen is not None:
        approvals.require_seen(conversation, seen)


def step_in(conversation: Conversation, staff: User) -> Escalation:
    """Stops the agent if it is in control. A colleague's escalation stays theirs."""
    case = cases.current_case(conversation)
    case = case or cases.open_case(conversation, Handoff(Trigger.TAKEOVER))
    cases.give(conversation, case, case.owner or staff, Actor.staff(staff))
    return case
