"""What staff write: replies to the customer, and notes for each other."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from audit.trail.events import Actor
from escalations.models import Escalation, Note
from escalations.models.team import find_unfilled
from escalations.queue import cases
from escalations.queue.changes import refuse, require_open, require_unerased, step_in, working_in
from escalations.staff.team import name_of, public_name
from orders.errors import Category
from support.conversations import live
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import add_message, load, note
from support.models import Author, Conversation, Message


def reply(
    *,
    conversation_id: UUID,
    staff: User,
    client_id: UUID,
    text: str,
    seen: int | None = None,
    within: Escalation | None = None,
) -> Message:
    """A reply is a takeover, unless it was meant for an escalation that has since closed."""
    with working_in(conversation_id, staff) as conversation:
        if stored := conversation.messages.filter(client_id=client_id).first():
            return stored
        _require_a_reader(conversation)
        if within:
            within.refresh_from_db()
            require_open(within)
        cases.mark_answered(step_in(conversation, staff), seen)
        return say(conversation, staff, text, client_id=client_id)


def _require_a_reader(conversation: Conversation) -> None:
    """One that was opened only to hold a task names a customer who has never been in it."""
    context, written = conversation.context, conversation.messages.filter(author=Author.CUSTOMER)
    if context.customer and not context.proof and not written.exists():
        message = gettext_lazy(
            "The customer is not in this conversation, and would not see a reply. "
            "Write to them another way, or add a private note."
        )
        raise refuse("NO_READER", message)


def say(conversation: Conversation, staff: User, text: str, **fields: object) -> Message:
    """The conversation must be locked."""
    if gaps := find_unfilled(text):
        message = gettext_lazy("Fill in or remove {gaps} first.")
        raise refuse("UNFILLED", format_lazy(message, gaps=", ".join(gaps)), Category.VALIDATION)
    actor = Actor.staff(staff)
    return add_message(conversation, actor, mask_cards(text), name=public_name(staff), **fields)


@transaction.atomic
def add_note(*, conversation_id: UUID, staff: User, client_id: UUID, text: str) -> Note:
    """It leaves the conversation's row alone, so the customer's socket does not even stir."""
    conversation = load(conversation_id, lock=True)
    require_unerased(conversation)
    fields = {"after_seq": conversation.last_seq, "name": name_of(staff), "text": mask_cards(text)}
    written, created = conversation.notes.get_or_create(client_id=client_id, defaults=fields)
    if created:
        note("note.added", conversation, Actor.staff(staff), personal={"text": written.text})
        live.nudge(live.INBOX)
    return written
