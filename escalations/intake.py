"""Receives handoffs and staff tasks, inside the transaction that caused them."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _

from audit.trail import SYSTEM
from escalations.models import Escalation, StaffTask
from support import live, signals
from support.conversations import add_message, note
from support.handoff import Handoff
from support.models import Conversation


@receiver(signals.handed_off)
def queue_case(conversation: Conversation, handoff: Handoff, **_rest: Any) -> None:
    Escalation.objects.create(
        conversation=conversation,
        trigger=handoff.trigger,
        summary=f"{handoff.trigger.label}. {handoff.detail}",
        package={},
    )
    add_message(conversation, SYSTEM, _("A specialist will take over from here."))


@receiver(signals.staff_task_needed)
def open_task(
    conversation: Conversation, key: str, signal: object, sender: object, **fields: Any
) -> None:
    task, created = StaffTask.objects.get_or_create(
        key=key, closed_at=None, defaults={"conversation": conversation, **fields}
    )
    if created:
        note("task.opened", conversation, SYSTEM, order=task.order, summary=task.kind)
        live.nudge(live.INBOX)
