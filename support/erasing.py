"""Empties a conversation. Its row stays, with what each action did and who allowed it."""

from django.utils import timezone

from audit.models import Content
from audit.trail import CONVERSATION_ERASED, Actor
from orders.erasing import blank_quote
from support import actions
from support.conversations import note
from support.lease import revoke_lease
from support.models import Control, Conversation, CustomerContext, TaskState
from support.models.help import UnansweredQuestion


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
