"""A conversation's tokens: one for each browser that holds it. Only their hashes are stored."""

import hashlib
import secrets

from django.utils.crypto import constant_time_compare

from support.models import Conversation

MAX_FURTHER = 10


def new_token() -> tuple[str, str]:
    """The token and its hash."""
    token = secrets.token_urlsafe(32)
    return token, _hash(token)


def opens(conversation: Conversation, token: str) -> bool:
    digest = _hash(token)
    return (
        constant_time_compare(conversation.token_hash, digest)
        or conversation.further_tokens.filter(digest=digest).exists()
    )


def issue_token(conversation: Conversation, *, alone: bool) -> str:
    """Needs the conversation locked. `alone` ends every other token."""
    token, digest = new_token()
    further = conversation.further_tokens
    if alone:
        keep_only(conversation, token)
    else:
        further.create(digest=digest)
        further.filter(
            pk__in=list(further.order_by("-pk").values_list("pk", flat=True)[MAX_FURTHER:])
        ).delete()
    return token


def keep_only(conversation: Conversation, token: str) -> None:
    """Identity belongs to the conversation and not to a token. So unless the other holders are
    already verified, they must go, or this browser's proof would let them in too.
    """
    conversation.token_hash = _hash(token)
    conversation.further_tokens.all().delete()


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
