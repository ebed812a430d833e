"""The link in an e-mail. It names a conversation, and proves nothing about who holds it."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, TimestampSigner
from django.urls import reverse

from support import codes
from support.conversations import changing, with_context
from support.models import Conversation
from support.widget.tokens import issue_token

LIFETIME = timedelta(days=14)


def resume_link(conversation: Conversation) -> str:
    signed = _signer(conversation).sign(conversation.id.hex)
    return f"{settings.PUBLIC_URL}{reverse('resume-chat', args=[signed])}"


def find_linked(signed: str) -> Conversation | None:
    try:
        conversation = with_context().get(pk=UUID(signed.partition(":")[0]), erased_at=None)
        _signer(conversation).unsign(signed, max_age=LIFETIME)
    except (ValueError, BadSignature, Conversation.DoesNotExist):
        return None
    return conversation


def resume(*, conversation_id: UUID, code: str = "") -> str | None:
    """Returns a token. A customer's conversation needs the code that was e-mailed to them."""
    with changing(conversation_id) as conversation:
        alone = not conversation.context.verified
        if conversation.context.customer and not _accepts(conversation, code):
            return None
        return issue_token(conversation, alone=alone)


def _accepts(conversation: Conversation, digits: str) -> bool:
    awaited = conversation.codes.order_by("id").last()
    if not digits or awaited is None or awaited.used:
        return False
    codes.check_code(conversation, digits)
    awaited.refresh_from_db()
    return awaited.used


def _signer(conversation: Conversation) -> TimestampSigner:
    # A guest who corrects a mistyped address thereby ends the links that went to the wrong one.
    return TimestampSigner(salt=f"support.resume:{conversation.context.email.lower()}")
