"""The link in an e-mail. It names a conversation, and proves nothing about who holds it."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, TimestampSigner
from django.urls import reverse

from support import codes
from support.conversations import changing, with_context
from support.models import Conversation
from support.widget.tokens import is_chat_key, issue_token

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


def resume_as_guest(*, conversation_id: UUID, key: str) -> str | None:
    """Returns a further token. The address may be mistyped, so it takes the key from the chat."""
    with changing(conversation_id) as conversation:
        if conversation.context.customer or not is_chat_key(conversation, key):
            return None
        return issue_token(conversation, alone=False)


def resume_as_customer(*, conversation_id: UUID, browser: str, digits: str) -> str | None:
    """Returns a token, for the code that this browser asked for. A wrong one costs only itself."""
    with changing(conversation_id) as conversation:
        alone = not conversation.context.verified
        code = codes.asked_by(conversation, browser).last()
        if digits and code and not code.used and codes.try_code(conversation, code, digits):
            return issue_token(conversation, alone=alone)
    return None


def _signer(conversation: Conversation) -> TimestampSigner:
    # A guest who corrects a mistyped address thereby ends the links that went to the wrong one.
    return TimestampSigner(salt=f"support.resume:{conversation.context.email.lower()}")
