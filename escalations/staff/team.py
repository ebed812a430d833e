"""The staff: who may do what, who is at work, and who is looking at which conversation."""

from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail.events import Actor, record
from escalations.models import Presence, Viewer
from support.conversations import live
from support.models import Policy
from support.tools.approvals import Approver

VIEW, WORK, SUPERVISE = (
    "escalations.view_escalation",
    "escalations.work_inbox",
    "escalations.supervise",
)
SEE_QUALITY, REVIEW = "escalations.see_quality", "escalations.review_conversations"
ONLINE_FOR = timedelta(minutes=1)  # an open inbox reports in several times as often
GONE_AFTER = timedelta(minutes=10)  # and their conversations go back to the queue
DRAFTS_REMEMBERED = 50


def name_of(user: User) -> str:
    """As colleagues see it. An account named by its address shows only a part."""
    return user.first_name or user.get_username().partition("@")[0]


def public_name(user: User) -> str:
    """As customers see it. A username is half of a sign-in, so they are never told one."""
    return user.first_name or _("A specialist")


def holders_of(permission: str) -> QuerySet[User]:
    return User.objects.with_perm(permission).order_by("first_name", "username")


def supervisors_addresses() -> set[str]:
    return set(holders_of(SUPERVISE).values_list("email", flat=True))


def approver_for(staff: User) -> Approver:
    policy, supervises = Policy.current(), staff.has_perm(SUPERVISE)
    limit = policy.supervisor_approves if supervises else policy.agent_approves
    return Approver(Actor.staff(staff), limit, may_waive=supervises)


def online() -> QuerySet[Presence]:
    recent = Q(available=True, seen_at__gt=timezone.now() - ONLINE_FOR)
    return Presence.objects.filter(recent, user__in=holders_of(WORK))


def is_available(staff: User) -> bool:
    return not Presence.objects.filter(user=staff, available=False).exists()


def mark_seen(staff: User, **more: str) -> None:
    Presence.objects.update_or_create(user=staff, defaults={"seen_at": timezone.now(), **more})


@transaction.atomic
def set_availability(*, staff: User, available: bool) -> None:
    fields = {"available": available, "seen_at": timezone.now()}
    Presence.objects.update_or_create(user=staff, defaults=fields)
    record("staff.available" if available else "staff.away", actor=Actor.staff(staff))
    live.nudge(live.INBOX)


@transaction.atomic
def mark_received(staff: User, draft: UUID) -> None:
    """Remember that a draft arrived, so that the inbox can tell even if its answer is lost."""
    presence, _new = Presence.objects.select_for_update().get_or_create(user=staff)
    presence.received = [*presence.received, draft.hex][-DRAFTS_REMEMBERED:]
    presence.save(update_fields=["received"])
    live.nudge(live.INBOX)


def received_from(staff: User) -> list[str]:
    return Presence.objects.filter(user=staff).values_list("received", flat=True).first() or []


def mark_viewing(tab: UUID, staff: User, conversation: UUID) -> None:
    fields = {"user": staff, "conversation": conversation, "seen_at": timezone.now()}
    Viewer.objects.update_or_create(id=tab, defaults=fields)


def others_viewing(staff: User, conversation: UUID) -> list[str]:
    tabs = Viewer.objects.filter(conversation=conversation, seen_at__gt=timezone.now() - ONLINE_FOR)
    return sorted({name_of(tab.user) for tab in tabs.exclude(user=staff).select_related("user")})
