"""Takes some words out of stored text, and leaves the rest."""

import json
import secrets
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic_core import to_json

from audit.models import Content, Event
from audit.trail.checkpoints import is_signed, sign_statement
from audit.trail.earlier_keys import trusted_signers
from audit.trail.events import Actor, hash_content, record

REDACTED = "content.redacted"

Redact = Callable[[str], str]


def redact_value(value: Any, redact: Redact) -> Any:
    """Every string in a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_value(each, redact) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_value(each, redact) for each in value]
    return redact(value) if isinstance(value, str) else value


def redact_rows(rows: QuerySet[Any], redact: Redact, *columns: str) -> None:
    for pk, *values in rows.values_list("pk", *columns):
        if (kept := redact_value(values, redact)) != values:
            rows.filter(pk=pk).update(**dict(zip(columns, kept, strict=True)))


def redact_content(
    contents: QuerySet[Content],
    redact: Redact,
    *,
    actor: Actor,
    conversation: UUID | None = None,
    customer: str = "",
) -> None:
    """Replaces content with a redacted copy, whose hash a new event holds. Needs a transaction.

    The hashes are signed, or whoever can insert an event could rewrite what was said.
    """
    hashes = {}
    for pk, body in list(contents.values_list("pk", "body")):
        if (kept := redact_value(before := json.loads(body), redact)) != before:
            copy = Content(event_id=pk, salt=secrets.token_hex(16), body=to_json(kept).decode())
            if Content.objects.filter(pk=pk).delete()[0]:  # the database refuses an update
                copy.save(force_insert=True)
                hashes[str(pk)] = hash_content(copy.salt, copy.body)
    if hashes:
        facts: dict[str, Any] = {
            "hashes": hashes,
            "signature": sign_statement(_statement(hashes)).hex(),
        }
        record(REDACTED, actor=actor, conversation=conversation, customer=customer, **facts)


def is_redacted_copy(event: int, content_hash: str) -> bool:
    conversation = Event.objects.filter(pk=event).values_list("conversation", flat=True).first()
    later = Event.objects.filter(pk__gt=event, conversation=conversation, name=REDACTED)
    for facts in later.values_list("data", flat=True):
        if (hashes := facts.get("hashes", {})).get(str(event)) == content_hash:
            signed = _statement(hashes), bytes.fromhex(facts.get("signature", ""))
            if any(is_signed(*signed, key) for key in trusted_signers()):
                return True
    return False


def _statement(hashes: dict[str, str]) -> bytes:
    listed = json.dumps(hashes, sort_keys=True, separators=(",", ":"))
    return f"counterhand-redaction {listed}".encode()
