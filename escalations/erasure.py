"""Empties what staff hold about a conversation. Triggers, verdicts and times stay, for the figures."""

from django.utils import timezone

from audit.privacy.redaction import Redact, redact_rows
from audit.trail.events import Actor
from escalations.models import Outcome
from escalations.queue import cases
from escalations.queue.package import Package
from support.conversations.changes import note
from support.models import Conversation


def erase_casework(conversation: Conversation, actor: Actor) -> None:
    """The conversation must be locked."""
    if case := cases.current_case(conversation):
        cases.close_case(conversation, case, Outcome.RESOLVED, actor)
    for case in conversation.escalations.all():
        package = Package.model_validate(case.package).emptied()
        case.change(summary="", briefs={}, package=package.model_dump(mode="json"))
    for task in conversation.staff_tasks.filter(closed_at=None):
        note("task.finished", conversation, actor, task=task.id, kind=task.kind)
    conversation.staff_tasks.filter(closed_at=None).update(closed_at=timezone.now())
    conversation.staff_tasks.update(details="")
    conversation.notes.all().delete()
    conversation.bad_cases.all().delete()


def redact_casework(conversation: Conversation, redact: Redact) -> None:
    """The conversation must be locked. An open task keeps what it is to be done with."""
    redact_rows(conversation.escalations.all(), redact, "summary", "package", "briefs")
    redact_rows(conversation.staff_tasks.exclude(closed_at=None), redact, "details")
    redact_rows(conversation.notes.all(), redact, "text")
    redact_rows(conversation.bad_cases.all(), redact, "note")
