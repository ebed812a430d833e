"""Finds the work that a lost wake-up, a dead worker or the passing of time has left behind."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.database.clock import pull_back
from audit.trail.events import SYSTEM
from orders.errors import Refusal
from orders.port import get_store
from orders.writes import Receipt
from support.conversations.changes import add_message, changing, wake_worker
from support.conversations.handoff import close
from support.conversations.lease import TERM, end_overlong_leases, unattended
from support.models import Action, Control, Conversation, Policy, Status
from support.notices.updates import tell_of_failed_refund
from support.tools import actions, approvals
from support.tools.declaration import TOOLS
from support.tools.runner import look_up

SILENCE = timedelta(days=1)
HEAD_START = timedelta(seconds=1)  # for the wake-up that was sent when the work arrived
PATIENCE = timedelta(seconds=5)
BATCH = 200


def sweep() -> None:
    _pull_back_waits()
    now = timezone.now()
    overdue = unattended().filter(due_at__lt=now - HEAD_START).order_by("due_at")
    for conversation_id in overdue.exclude(in_line_until__gt=now).values_list("id", flat=True)[
        :BATCH
    ]:
        wake_worker(conversation_id)
    _say_busy(overdue.filter(due_at__lt=now - PATIENCE))
    for action in Action.objects.filter(status=Status.PROPOSED, expires_at__lte=now)[:BATCH]:
        with changing(action.conversation_id) as conversation:
            action.refresh_from_db()
            if action.status == Status.PROPOSED:
                actions.move(conversation, action, Status.EXPIRED, SYSTEM)
    silent = Conversation.objects.filter(
        control=Control.AGENT, active_at__lt=now - SILENCE, due_at=None
    ).exclude(actions__status__in=[Status.PROPOSED, Status.REQUESTED, Status.UNKNOWN])
    for conversation_id in silent.values_list("id", flat=True)[:BATCH]:
        with changing(conversation_id) as conversation:
            if silent.filter(pk=conversation_id).exists():
                close(conversation)


def _pull_back_waits() -> None:
    timeouts = [tool.timeout for tool in TOOLS.values()]
    end_overlong_leases(max(3 * settings.MODEL_TIMEOUT, *timeouts))  # a model may be tried again
    due = Conversation.objects.filter(due_at__isnull=False)
    pull_back(due, "due_at")
    pull_back(due, "in_line_until", TERM)
    cards = Action.objects.filter(status=Status.PROPOSED, created_at__gt=timezone.now())
    if cards.exists():
        pull_back(cards, "expires_at", timedelta(minutes=Policy.current().proposal_minutes))


def _say_busy(waiting: QuerySet[Conversation]) -> None:
    """Once: after this, the customer's message is no longer the last."""
    untold = waiting.filter(heard_seq=F("last_seq"), heard_seq__gt=F("read_seq"))
    for conversation_id in untold.values_list("id", flat=True)[:BATCH]:
        with changing(conversation_id) as conversation:
            if conversation.agent_has_work and conversation.heard_seq == conversation.last_seq:
                text = _(
                    "We're busy just now. Your message is saved, and will be answered in turn."
                )
                add_message(conversation, SYSTEM, text, private=False)


def follow_up() -> None:
    """Asks the store about actions that are unknown, or pending at a payment provider."""
    for action in Action.objects.filter(status=Status.UNKNOWN)[:BATCH]:
        look_up(action)
    pending = Action.objects.filter(status=Status.REQUESTED, receipt__pending=True)
    for action in pending.order_by("?")[:BATCH]:
        with suppress(Refusal):
            receipt = get_store().find_receipt(str(action.id))
            if receipt and not receipt.pending:
                with changing(action.conversation_id) as conversation:
                    if not pending.filter(pk=action.pk).exists():
                        continue
                    if not receipt.by_staff:
                        approvals.complete(conversation, action, SYSTEM)
                    elif not Receipt(**action.receipt or {}).by_staff:
                        tell_of_failed_refund(conversation, action)
