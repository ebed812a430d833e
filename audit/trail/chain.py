"""What a seal's digest is made of. docs/compliance.md states the same, for outside checkers."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from audit.models import Event

# Adding to these, or renaming one, breaks every seal that exists.
FIELDS = (
    *("at", "name", "actor_kind", "actor", "conversation"),
    *("customer", "order", "tool", "rule", "data", "content_hash"),
)
MARK = 2  # bytes. A mark only locates a break: the digest is what proves one.
PAGE = 2000
# As JSON writes it. An old event from SQLite may hold a NUL, which PostgreSQL cannot store. A restore
# puts this in its place, and it is hashed as the NUL that it was, so the event's seal still holds.
NUL_STAND_IN = r"\u0001\u2400"


class Link(NamedTuple):
    event: int
    hash: bytes

    @property
    def mark(self) -> bytes:
        return self.hash[:MARK]


def write_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


_encode = json.JSONEncoder(
    sort_keys=True,
    separators=(",", ":"),
    default=lambda value: write_time(value) if isinstance(value, datetime) else str(value),
).encode


def link(event: int, *values: Any) -> Link:
    text = _encode(values).replace(NUL_STAND_IN, r"\u0000")
    return Link(event, hashlib.sha256(text.encode()).digest())


def chain(previous: bytes, links: Sequence[Link]) -> bytes:
    parts = (each.event.to_bytes(8, signed=True) + each.hash for each in links)
    return hashlib.sha256(previous + b"".join(parts)).digest()


def in_pages(rows: "QuerySet[Any, Any]", size: int = PAGE) -> Iterator[list[Any]]:
    """Model instances, or tuples that start with the key. No cursor stays open between pages."""
    rows = rest = rows.order_by("pk")
    while page := list(rest[:size]):
        yield page
        last = page[-1]
        rest = rows.filter(pk__gt=last[0] if isinstance(last, tuple) else last.pk)


def links_of(events: QuerySet[Event]) -> Iterator[list[Link]]:
    for page in in_pages(events.values_list("pk", *FIELDS)):
        yield [link(*row) for row in page]
