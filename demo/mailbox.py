"""Reads back what Django's file-based mail backend has written."""

from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes, policy
from pathlib import Path

from django.conf import settings

SEPARATOR = b"\n" + b"-" * 79 + b"\n"  # the backend ends each message with it


@dataclass(frozen=True)
class Mail:
    to: str
    subject: str
    sent_at: datetime | None
    text: str


def list_mail(limit: int = 50) -> list[Mail]:
    """Newest first. One file holds all that was sent over one connection."""
    files = sorted(Path(settings.EMAIL_FILE_PATH).glob("*.log"), key=lambda f: f.stat().st_mtime_ns)
    # What follows the last separator is a message that is still being written.
    sent = [raw for file in files for raw in file.read_bytes().split(SEPARATOR)[:-1]]
    return [_parse(raw) for raw in reversed(sent[-limit:])]


def _parse(raw: bytes) -> Mail:
    message = message_from_bytes(raw, policy=policy.default)
    body = message.get_body(("plain", "html"))
    return Mail(
        to=message.get("To", ""),
        subject=message.get("Subject", ""),
        sent_at=getattr(message["Date"], "datetime", None),
        text=body.get_content().strip() if body else "",
    )
