"""The frame around all that staff do: lock the conversation, and record what was refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from audit.trail import Actor
from escalations import cases, team
from escalations.models import Escalation
from orders.errors import Category, Refusal
from support.conversations import changing, note, with_context
from support.handoff import Handoff, Trigger
from support.models import Author, Conversation


def refuse(code: str, message: StrOrPromise, category: Category = Category.BUSINESS) -> Refusal:
    """Takes a lazy message, because under the lock the active language is the customer's."""
    return Refusal(code, cast(str, message), category)


@contextmanager
def working_in(
    conversation_id: UUID, staff: User, *, even_erased: bool = False
) -> Iterator[Conversation]:
    try:
        with changing(conversation_id) as conversation:
            if conversation.erased_at and not even_erased:
                raise refuse("ERASED", _("This conversation has been erased."))
            yield conversation
            team.mark_seen(staff)
    except Refusal as refusal:
        unchanged = with_context().get(pk=conversation_id)
        personal = {"text": str(refusal.message)}
        note("staff.refused", unchanged, Actor.staff(staff), rule=refusal.code, personal=personal)
        raise


@contextmanager
def working_on(case: Escalation, staff: User) -> Iterator[Conversation]:
    """A stale screen must not act on a later escalation of the same conversation."""
    with working_in(case.conversation_id, staff) as conversation:
        case.refresh_from_db()
        require_open(case)
        yield conversation


def require_open(case: Escalation) -> None:
    if case.closed_at:
        raise refuse("ESCALATION_CLOSED", _("This has already been handed back or resolved."))


def require_read(conversation: Conversation, seen: int | None) -> None:
    written = conversation.messages.filter(author=Author.CUSTOMER)
    if seen is not None and written.filter(seq__gt=seen).exists():
        message = _("The customer has written since you last looked. Please read that first.")
        raise refuse("CUSTOMER_WROTE", message)


def step_in(conversation: Conversation, staff: User) -> Escalation:
    """Stops the agent if it is in control. A colleague's escalation stays theirs."""
    case = cases.current_case(conversation)
    case = case or cases.open_case(conversation, Handoff(Trigger.TAKEOVER))
    cases.give(conversation, case, case.owner or staff, Actor.staff(staff))
    return case
