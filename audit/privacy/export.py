"""Writes all that is held about one person to a ZIP file that they can be given."""

from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json

from audit.privacy.registry import Person, holders
from audit.trail.events import Actor, record


def export_person(
    *, person: Person, to: IO[bytes], actor: Actor, with_visits: bool = False
) -> None:
    """A guest who gave a customer's details proved nothing, so such chats need `with_visits`."""
    record("customer.exported", actor=actor, customer=person.customer)
    theirs = person.conversations()
    if with_visits or not person.customer:
        theirs |= person.visits()
    with ZipFile(to, "w", ZIP_DEFLATED) as archive:
        for holder in holders():
            holder.export(person, theirs, archive)


def describe_conversation(conversation: Any) -> dict[str, Any]:
    """Join every app's part of a conversation."""
    parts = (holder.export_conversation(conversation) for holder in holders())
    return {name: value for part in parts for name, value in part.items()}


def write_json(archive: ZipFile, name: str, content: object) -> None:
    archive.writestr(name, to_json(content, indent=2))
