"""Stores a customer's rating, once each time that a conversation is resolved."""

from uuid import UUID

from django.utils.translation import gettext as _

from audit.models import Event
from orders.errors import Refusal
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import changing, customer_of, note
from support.models import Control, Conversation


def may_rate(conversation: Conversation) -> bool:
    if conversation.control != Control.CLOSED or conversation.context.lapsed:
        return False
    return not conversation.ratings.filter(resolution=_resolution(conversation)).exists()


def rate(*, conversation_id: UUID, score: int, comment: str = "") -> None:
    with changing(conversation_id) as conversation:
        if not may_rate(conversation):
            message = _("A conversation can be rated once, after it has been resolved.")
            raise Refusal("NOTHING_TO_RATE", message)
        comment = mask_cards(comment)
        conversation.ratings.create(
            resolution=_resolution(conversation), score=score, comment=comment
        )
        note(
            "conversation.rated",
            conversation,
            customer_of(conversation),
            score=score,
            summary=f"{score}/5",
            personal={"comment": comment} if comment else None,
        )


def _resolution(conversation: Conversation) -> int:
    return Event.objects.filter(conversation=conversation.id, name="conversation.closed").count()
