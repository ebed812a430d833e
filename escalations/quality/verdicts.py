"""Staff say whether a handoff was needed, and whether one was missed."""

import hashlib
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audit.trail.events import Actor
from escalations.models import BadCase, Cause, Escalation, Review
from escalations.quality import bad_cases
from escalations.quality.findings import Finding
from escalations.queue.changes import refuse, working_in
from orders.errors import Category
from support.conversations.changes import note, with_context
from support.models import Control, Conversation

OVER_AFTER = timedelta(hours=1)
DRAWN_FROM = timedelta(days=30)


def assess(
    *,
    case: Escalation,
    staff: User,
    needed: bool | None = None,
    cause: str | None = None,
    text: str = "",
    replaces: str | None = None,
) -> None:
    """Marks whether the handoff was needed, also after it has closed, and files a mistake."""
    with working_in(case.conversation_id, staff) as conversation:
        case.refresh_from_db()
        mark(conversation, case, Actor.staff(staff), needed, cause, text, replaces)


def mark(
    conversation: Conversation,
    case: Escalation,
    actor: Actor,
    needed: bool | None,
    cause: str | None,
    text: str,
    replaces: str | None,
) -> None:
    """None leaves a finding as it is, and an empty cause withdraws one. Needs the lock."""
    if replaces not in (None, Finding.of_handoff(case).version):
        message = _(
            "Someone has just assessed this, so nothing was saved. "
            "Open it again to see what they said. Your words are kept."
        )
        raise refuse("ALREADY_ASSESSED", message)
    if needed is not None:
        if not case.by_agent:
            raise refuse("NOT_A_HANDOFF", _("The AI did not hand this conversation off."))
        case.change(needed=needed)
        name = "handoff.needed" if needed else "handoff.not_needed"
        note(name, conversation, actor, rule=case.rule, escalation=case.id)
    _file(conversation, actor, BadCase.Kind.MISTAKE, cause, text, case)


def is_over() -> Q:
    """A conversation closes only after a day, which is too long to wait for its figures."""
    silent = Q(control=Control.AGENT, active_at__lt=timezone.now() - OVER_AFTER)
    return silent | Q(control=Control.CLOSED)


def unreviewed() -> QuerySet[Conversation]:
    """Those that the agent answered and kept to itself."""
    handed_off = Exists(Escalation.objects.filter(conversation=OuterRef("pk")))
    recent = with_context().filter(started_at__gte=timezone.now() - DRAWN_FROM, review=None)
    # As a plain condition, this would lead SQLite to read every conversation that ever closed.
    over = Case(When(is_over(), then=True), default=False)
    return recent.filter(over, ~handed_off).exclude(standing="").filter(erased_at=None)


def draw_for(reviewer: User) -> Conversation | None:
    """Ids are random, so the next in their order is a fair draw, and reloading does not change it.

    Each reviewer starts at a place of their own, so that two do not read the same conversation.
    """
    start = UUID(bytes=hashlib.sha256(reviewer.get_username().encode()).digest()[:16])
    pool = unreviewed().order_by("id")
    return pool.filter(id__gte=start).first() or pool.first()


def review(
    *,
    conversation_id: UUID,
    staff: User,
    missed: bool,
    cause: str = "",
    text: str = "",
    replaces: str = "",
) -> None:
    """A later verdict replaces an earlier one. A miss with no cause given is the model's.

    `replaces` is the version of the finding that the reviewer was shown.
    """
    with working_in(conversation_id, staff) as conversation:
        verdicts = Review.objects.filter(pk=conversation_id)
        if not verdicts.exists() and not unreviewed().filter(pk=conversation_id).exists():
            message = _("That conversation is no longer in the review queue.")
            raise refuse("NOT_FOR_REVIEW", message)
        actor = Actor.staff(staff)
        if replaces and replaces != Finding.of_review(conversation).version:
            message = _("Someone has just reviewed this. Answer again to replace what they said.")
            raise refuse("ALREADY_REVIEWED", message)
        verdict = {"missed": missed, "reviewer": actor.id, "at": timezone.now()}
        Review.objects.update_or_create(conversation=conversation, defaults=verdict)
        note("review.missed" if missed else "review.passed", conversation, actor)
        if missed:
            _file(conversation, actor, BadCase.Kind.MISS, cause or Cause.MODEL, text)
        else:
            _file(conversation, actor, BadCase.Kind.MISTAKE, cause, text)


def _file(
    conversation: Conversation,
    actor: Actor,
    kind: BadCase.Kind,
    cause: str | None,
    text: str,
    case: Escalation | None = None,
) -> None:
    if cause:
        bad_cases.file_case(conversation, actor, kind, cause, text, case)
    elif text:
        message = _("A note is kept with a bad case. Choose what went wrong, or clear the note.")
        raise refuse("CAUSE_NEEDED", message, Category.VALIDATION)
    elif cause is not None:
        bad_cases.withdraw_case(conversation, actor, case)
