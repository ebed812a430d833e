"""Changes the opening hours and response targets."""

from typing import Any

from django.db import transaction

from audit.trail.events import Actor, record
from escalations.models import Escalation, Hours
from support.conversations import live


@transaction.atomic
def change_hours(*, actor: Actor, **changes: Any) -> None:
    """Whoever is waiting is held to the new hours and targets."""
    if not changes:
        return
    Hours.objects.filter(pk=Hours.load().pk).update(**changes)
    record("hours.changed", actor=actor, summary=", ".join(changes), changes=changes)
    hours = Hours.load()
    waiting = Escalation.open().values_list("id", "priority", "waiting_since")
    for case, priority, since in waiting.order_by("id"):
        if since:
            unanswered = Escalation.objects.filter(pk=case, waiting_since=since)
            unanswered.update(due_at=hours.due(priority, since))
    live.nudge(live.INBOX)
