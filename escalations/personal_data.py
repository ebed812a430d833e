"""What staff hold on a person. Triggers, verdicts and times stay, for the figures."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit.privacy.redaction import Redact, redact_rows
from audit.privacy.registry import Holder, Person, register
from audit.trail.events import Actor
from escalations.models import Outcome, StaffTask
from escalations.queue import cases
from escalations.queue.package import Package
from support.conversations.changes import note
from support.models import Conversation

STAFF = "It is about a member of staff, whose account an owner deletes."
SIGN_IN = "It guards staff sign-in, which customers do not use."


@register
class CaseData(Holder):
    erased = [
        "escalations.BadCase",
        "escalations.Escalation",
        "escalations.Note",
        "escalations.StaffTask",
    ]
    kept = {
        "auth.User": STAFF,
        "axes.AccessAttempt": SIGN_IN,
        "axes.AccessAttemptExpiration": SIGN_IN,
        "axes.AccessFailureLog": SIGN_IN,
        "axes.AccessLog": SIGN_IN,
        "config.LastForm": "It holds a hash of a staff member's last form, until their next.",
        "config.Token": STAFF,
        "escalations.Presence": STAFF,
        "escalations.Review": "It holds a verdict, and the name of the member of staff who gave it.",
        "escalations.Viewer": STAFF,
        "otp_static.StaticDevice": STAFF,
        "otp_static.StaticToken": STAFF,
        "otp_totp.TOTPDevice": STAFF,
        "sessions.Session": SIGN_IN,
    }
    impersonal = [
        "auth.Group",
        "auth.Permission",
        "escalations.CountedDays",
        "escalations.Hours",
        "escalations.SavedReply",
    ]

    def list_unsettled(self, person: Person) -> list[str]:
        tasks = _open_tasks().exclude(kind=StaffTask.Kind.ERASE_DATA)
        # A visitor can have asked for nothing, except through a store for a copy of their data.
        visits = person.visits(among=tasks.values("conversation"))
        return [
            str(task)
            for conversations in (visits, person.conversations())
            for task in tasks.filter(conversation__in=conversations)
        ]

    def list_unsettled_in(self, conversations: QuerySet[Conversation]) -> list[str]:
        """A request to erase the whole person counts too, or it would be closed as done."""
        return [str(task) for task in _open_tasks().filter(conversation__in=conversations)]

    def settled(self, conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
        return conversations.filter(~Exists(_open_tasks().filter(conversation=OuterRef("pk"))))

    def erase_conversation(self, conversation: Conversation, actor: Actor, rule: str) -> bool:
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
        return False

    def redact_conversation(self, conversation: Conversation, redact: Redact, actor: Actor) -> None:
        """An open task keeps what it is to be done with."""
        redact_rows(conversation.escalations.all(), redact, "summary", "package", "briefs")
        redact_rows(conversation.staff_tasks.exclude(closed_at=None), redact, "details")
        redact_rows(conversation.notes.all(), redact, "text")
        redact_rows(conversation.bad_cases.all(), redact, "note")

    def export_conversation(self, conversation: Conversation) -> dict[str, Any]:
        return {
            "handoffs": list(conversation.escalations.values("opened_at", "trigger", "summary")),
            "staff_notes": list(conversation.notes.values("at", "text")),
        }


def _open_tasks() -> QuerySet[StaffTask]:
    return StaffTask.objects.filter(closed_at=None)
