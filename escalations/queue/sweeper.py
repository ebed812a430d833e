"""Updates the queue as time passes. Any number of workers may sweep at once."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.database.clock import pull_back
from audit.trail.events import SYSTEM, record
from escalations.models import Escalation, Hours, Presence, Viewer
from escalations.models.cases import QUEUE_ORDER
from escalations.queue import cases, decisions
from escalations.staff import team
from support.channels.email.outbox import queue_mail
from support.conversations import live
from support.conversations.changes import changing
from support.models import Conversation
from support.models.action import UNDECIDED

BETWEEN_MAILS = timedelta(minutes=15)
BATCH = 200


def sweep() -> None:
    pull_back(Presence.objects.all(), "seen_at")
    pull_back(Viewer.objects.all(), "seen_at")
    pull_back(Hours.objects.all(), "reported_at")
    now = timezone.now()
    # An action can come to need a decision during a snooze that has no end.
    endless = Q(snoozed=True, snoozed_until=None, conversation__actions__status__in=UNDECIDED)
    _for_each(Escalation.open().filter(Q(snoozed_until__lte=now) | endless), cases.await_staff)
    _for_each(_abandoned(), partial(cases.release, actor=SYSTEM, rule="owner_away"))
    promised = Escalation.open().filter(hand_back_after__isnull=False)
    for conversation_id in promised.values_list("conversation", flat=True)[:BATCH]:
        decisions.follow_through(conversation_id)
    if _unreported().exists():
        _report_overdue()
    stale = Viewer.objects.filter(seen_at__lt=now - team.ONLINE_FOR)  # left by a server that died
    if stale.exists():
        stale.delete()


def _for_each(found: QuerySet[Escalation], do: Callable[[Conversation, Escalation], None]) -> None:
    """Asks again under the lock, because another worker or a person may have been first."""
    for conversation_id in found.values_list("conversation", flat=True)[:BATCH]:
        with changing(conversation_id) as conversation:
            if case := found.filter(conversation=conversation_id).first():
                do(conversation, case)


def _abandoned() -> QuerySet[Escalation]:
    now = timezone.now()
    lately = (now - team.GONE_AFTER, now + team.GONE_AFTER)  # the clock may have been set back
    attended = Q(claimed_at__range=lately) | Q(owner__presence__seen_at__range=lately)
    kept = Escalation.open().filter(attended, owner__in=team.holders_of(team.WORK))
    held = Escalation.open().filter(snoozed=False, claimed_at__isnull=False)
    return held.exclude(pk__in=kept)


def _unreported() -> QuerySet[Escalation]:
    return Escalation.open().filter(due_at__lt=timezone.now(), reported=False)


@transaction.atomic
def _report_overdue() -> None:
    """The row lock lets one worker write the e-mail. What falls due soon after waits for the next."""
    now = timezone.now()
    hours = Hours.objects.select_for_update().get(pk=Hours.load().pk)
    if hours.reported_at and hours.reported_at > now - BETWEEN_MAILS:
        return
    # Skipping a row that staff are changing avoids a deadlock, and it may be answered by now.
    late = _unreported().select_for_update(skip_locked=True, of=["self"])
    overdue = list(late.order_by(*QUEUE_ORDER).select_related("owner"))
    if not overdue:
        return
    Hours.objects.update(reported_at=now)
    for case in overdue:
        case.change(reported=True)
        record("escalation.overdue", actor=SYSTEM, conversation=case.conversation_id)
    for address in team.supervisors_addresses():
        queue_mail(address, "overdue", cases=overdue, url=settings.PUBLIC_URL)
    live.nudge(live.INBOX)
