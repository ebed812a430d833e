"""Receives the signals by which `support` calls for staff. Each runs inside its transaction."""

from typing import Any

from celery import current_app
from django.conf import settings
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from audit.database.commits import after_commit
from audit.trail.events import SYSTEM
from escalations.inbox.facts import write_up
from escalations.models import StaffTask
from escalations.quality import anomaly_limit, bad_cases
from escalations.queue import cases, decisions, wait_times
from orders.conflicts.models import Conflict
from orders.conflicts.reports import conflict_withdrawn
from orders.models import Refund
from support import signals
from support.conversations import live
from support.conversations.changes import changing, note
from support.conversations.handoff import Handoff, Trigger
from support.identity.contact import EMAIL
from support.models import Action, Author, Conversation, Message, Status
from support.models.action import FOR_A_WORKER
from support.notices import conflicts

WENT_WRONG = [Status.VOID, Status.FAILED, Status.UNKNOWN]


@receiver(signals.handed_off)
def queue_case(conversation: Conversation, handoff: Handoff, **_rest: Any) -> None:
    case = cases.open_case(conversation, handoff)
    cases.await_staff(conversation, case)
    wait_times.tell_customer(conversation, case)
    bad_cases.file_fault(conversation, case)
    if handoff.trigger is Trigger.ANOMALY:
        anomaly_limit.enforce_anomaly_limit()
    if settings.ANTHROPIC_API_KEY:
        after_commit(current_app.send_task, "escalations.write_briefs", [case.id], retry=False)


@receiver(signals.staff_task_needed)
def open_task(
    conversation: Conversation, key: str, signal: object, sender: object, **fields: Any
) -> None:
    with translation.override(settings.LANGUAGE_CODE):  # staff read this, not the customer
        fields["details"] = str(fields.get("details") or write_up(fields["action"]))
        if fields["kind"] == StaffTask.Kind.PAY_REFUND and _goes_on_a_gift_card(key):
            advice = _("Finishing this task puts the gift card's part on it. Do not pay that part.")
            fields["details"] += f"\n{advice}"
    task, created = StaffTask.objects.get_or_create(
        key=key, closed_at=None, defaults={"conversation": conversation, **fields}
    )
    if created:
        note("task.opened", conversation, SYSTEM, order=task.order, task=task.id, kind=task.kind)
    elif fields["details"] not in task.details:  # another of the same action's payments
        task.details += f"\n{fields['details']}"
        task.save(update_fields=["details"])
    live.nudge(live.INBOX)


def _goes_on_a_gift_card(write: str) -> bool:
    owed = Refund.objects.filter(write=write, pending=True, transfer=None)
    return owed.filter(method__balance__isnull=False).exists()


@receiver(conflict_withdrawn)
def close_task(conflict: Conflict, **_rest: Any) -> None:
    for task in StaffTask.objects.filter(key=f"{conflicts.KEY}{conflict.pk}", closed_at=None):
        with changing(task.conversation_id) as conversation:
            task.closed_at = timezone.now()
            task.save(update_fields=["closed_at"])
            facts = {"task": task.id, "kind": task.kind, "done": False}
            note("task.finished", conversation, SYSTEM, order=task.order, **facts)
            live.nudge(live.INBOX)


@receiver(post_save, sender=Message)
def hear_customer(instance: Message, created: bool, **_rest: Any) -> None:
    if not created or instance.recipient != Author.STAFF:
        return
    conversation = instance.conversation
    if case := cases.current_case(conversation):
        cases.await_staff(conversation, case)
        if not EMAIL.fullmatch(instance.text) and "photo" not in instance.extra:
            cases.learn_request(case, instance.text)


@receiver(post_save, sender=Action)
def watch_approved(instance: Action, **_rest: Any) -> None:
    """Whoever approved an action has moved on by the time that a worker knows its outcome."""
    if not instance.approver or instance.status in FOR_A_WORKER:
        return
    if instance.status in WENT_WRONG and (case := cases.current_case(instance.conversation)):
        cases.await_staff(instance.conversation, case)
    # If this is lost, the sweep does it.
    after_commit(decisions.follow_through, instance.conversation_id)
