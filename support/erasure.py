"""Empties a conversation. Its row stays, with what each action did and who allowed it.

Or redacts it: what it says about someone else goes, and the rest stays.
"""

from django.utils import timezone

from audit.models import Content
from audit.privacy.redaction import Redact, redact_content, redact_rows
from audit.trail.events import CONVERSATION_ERASED, Actor
from orders.erasure import blank_quote
from support.conversations.changes import note
from support.conversations.lease import revoke_lease
from support.models import Control, Conversation, CustomerContext, Mail, TaskState
from support.models.action import TRANSITIONS
from support.models.help import UnansweredQuestion
from support.tools import actions


def erase_conversation(conversation: Conversation, actor: Actor, rule: str) -> bool:
    """Needs the conversation locked. Returns whether it found content: it can be done again."""
    revoke_lease(conversation)
    actions.void_card(conversation, "erased")
    for action in conversation.actions.all():
        action.arguments = action.impersonal_arguments
        action.quote = blank_quote(action.quote)
        action.save(update_fields=["arguments", "quote"])
    for photo in conversation.photos.all():
        photo.file.delete(save=False)  # now, because after a crash nothing would name the file
    for rows in (
        conversation.messages,
        conversation.photos,
        conversation.codes,
        conversation.further_tokens,
    ):
        rows.all().delete()
    conversation.ratings.update(comment="")
    if conversation.context.email:
        Mail.objects.filter(
            to=conversation.context.email, body__contains=conversation.id.hex
        ).delete()
    UnansweredQuestion.objects.filter(conversation=conversation).delete()
    TaskState.objects.filter(conversation=conversation).update(data={})
    CustomerContext.objects.filter(conversation=conversation).update(
        name="", email="", tier="", address=None, expires_at=None
    )
    removed, _kinds = Content.objects.filter(event__conversation=conversation.id).delete()
    if removed or not conversation.erased_at:
        note(CONVERSATION_ERASED, conversation, actor, rule=rule)
    conversation.erased_at = conversation.erased_at or timezone.now()
    conversation.token_hash = conversation.client = ""
    conversation.control, conversation.resume = Control.CLOSED, False
    return bool(removed)


def redact_conversation(conversation: Conversation, redact: Redact, actor: Actor) -> None:
    """Needs the conversation locked. An unfinished action keeps what it is to be done with."""
    here, context = {"conversation": conversation}, conversation.context
    redact_rows(conversation.messages.all(), redact, "text", "extra")
    redact_rows(conversation.ratings.all(), redact, "comment")
    redact_rows(UnansweredQuestion.objects.filter(**here), redact, "text")
    redact_rows(TaskState.objects.filter(**here), redact, "data")
    finished = conversation.actions.exclude(status__in=TRANSITIONS)
    redact_rows(finished, redact, "arguments", "quote", "receipt")
    if redact(context.email) != context.email:
        CustomerContext.objects.filter(**here).update(email="")
    contents = Content.objects.filter(event__conversation=conversation.id)
    redact_content(
        contents, redact, actor=actor, conversation=conversation.id, customer=context.customer
    )
