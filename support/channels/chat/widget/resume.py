"""The link in an e-mail. It names a conversation, and proves nothing about who holds it."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, TimestampSigner
from django.urls import reverse

from support.channels.chat.widget.tokens import issue_token
from support.conversations.changes import changing, with_context
from support.identity import codes
from support.identity.contact import addresses_left
from support.models import Conversation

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
    # A link may once have been mailed to an address that was only mentioned.
    context = conversation.context
    is_theirs = context.customer or context.email in addresses_left(conversation)
    return conversation if is_theirs else None


def resume_as_guest(*, conversation_id: UUID) -> str | None:
    """Returns a further token, so the first browser is not locked out."""
    with changing(conversation_id) as conversation:
        if conversation.context.customer:
            return None
        return issue_token(conversation, alone=False)


def resume_as_customer(*, conversation_id: UUID, browser: str, digits: str) -> str | None:
    """Returns a token, for the code that this browser asked for. A wrong one costs only itself."""
    with changing(conversation_id) as conversation:
        alone = not conversation.context.verified
        code = codes.asked_by(conversation, browser).last()
        if not digits or code is None:
            return None
        if code.used:  # a browser that sends the form twice drops the first answer, with its token
            proved = not alone and codes.repeats_code(code, digits)
        else:
            proved = codes.try_code(conversation, code, digits)
        return issue_token(conversation, alone=alone) if proved else None


def _signer(conversation: Conversation) -> TimestampSigner:
    # A guest who corrects a mistyped address thereby ends the links that went to the wrong one.
    return TimestampSigner(salt=f"support.resume:{conversation.context.email.lower()}")
