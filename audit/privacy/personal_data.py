"""What the audit trail and the admin's log hold on a person, outside conversations."""

from datetime import datetime
from typing import Any
from zipfile import ZipFile

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import Max, QuerySet
from pydantic_core import to_json

from audit.models import ActorKind, Content, Event
from audit.privacy.redaction import redact_content, redact_rows
from audit.privacy.registry import Holder, Person, register
from audit.trail.chain import in_pages
from audit.trail.events import EXPIRED, SYSTEM, Actor, record
from audit.trail.export import as_record


@register
class TrailData(Holder):
    erased = ["audit.Content"]
    redacted = ["admin.LogEntry"]
    kept = {
        "audit.Event": "It proves each write, is sealed, and names a customer only by id.",
        "audit.StaffName": "It says which member of staff acted.",
        "compliance.Erasure": "It proves the erasure, and holds ids only.",
    }
    impersonal = ["audit.Seal", "config.Delivery", "config.Webhook", "contenttypes.ContentType"]

    def erase(self, person: Person, actor: Actor, at: datetime) -> None:
        loose, redact = Content.objects.filter(event__conversation=None), person.redactor()
        loose.filter(event__customer__in=person.ids).delete()
        redact_content(loose.filter(person.may_be_in("body")), redact, actor=actor)
        redact_rows(LogEntry.objects.all(), redact, "object_repr")

    @transaction.atomic
    def expire(self, cutoff: datetime) -> None:
        """Delete old content, such as the addresses that staff signed in from."""
        loose = Content.objects.filter(event__conversation=None)
        if through := loose.filter(event__at__lt=cutoff).aggregate(last=Max("pk"))["last"]:
            loose.filter(pk__lte=through).delete()
            record(EXPIRED, actor=SYSTEM, rule="retention", through=through)

    def export(self, person: Person, conversations: QuerySet[Any], archive: ZipFile) -> None:
        ids = list(conversations.values_list("pk", flat=True))
        events = Event.objects.filter(customer__in=person.ids)
        events |= Event.objects.filter(conversation__in=ids)
        with archive.open("audit-trail.jsonl", "w") as trail:
            for page in in_pages(events.select_related("content"), 200):
                trail.writelines(to_json(_for_them(event)) + b"\n" for event in page)


def _for_them(event: Event) -> dict[str, Any]:
    """A refusal's details hold what the store sent, which may be someone else's record."""
    entry = as_record(event)
    if isinstance(error := entry["personal"].get("error"), dict):
        error.pop("details", None)
    # A username is half of a sign-in, and is not theirs to be given.
    if event.actor_kind == ActorKind.STAFF:
        entry["actor"] = ""
    entry["data"] = {name: value for name, value in event.data.items() if name != "approver"}
    if event.name == "escalation.assigned":
        entry |= {"data": {}, "description": ""}
    return entry
