"""Who has a conversation: claim, assign, snooze, hand back, resolve."""

from datetime import datetime, time, timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail.events import SYSTEM, Actor
from escalations.models import Escalation, Hours, Outcome
from escalations.quality import verdicts
from escalations.queue import cases
from escalations.queue.changes import refuse, require_read, step_in, working_in, working_on
from escalations.staff.team import name_of, public_name
from orders.prose import write_day
from support.conversations.changes import add_message, note
from support.models import Control, Conversation
from support.models.action import FOR_A_WORKER, UNDECIDED


def claim(*, case: Escalation, staff: User) -> None:
    with working_on(case, staff) as conversation:
        _join(conversation, staff)


def take_over(*, conversation_id: UUID, staff: User) -> Escalation:
    with working_in(conversation_id, staff) as conversation:
        return _join(conversation, staff)


def assign(*, case: Escalation, staff: User, to: User | None) -> None:
    """To nobody puts it back in the queue."""
    with working_on(case, staff) as conversation:
        if to:
            cases.give(conversation, case, to, Actor.staff(staff))
        elif case.owner:
            cases.release(conversation, case, Actor.staff(staff))


def snooze(*, case: Escalation, staff: User, until: datetime | None, seen: int | None) -> None:
    """The customer's next message ends any snooze.

    One who waits for a decision has no reason to write. So that snooze always has an end, by
    default the next working day, and they are told of it.
    """
    with working_on(case, staff) as conversation:
        require_read(conversation, seen)
        step_in(conversation, staff)
        if conversation.actions.filter(status__in=UNDECIDED).exists():
            until = until or morning_in(days=1)
            _tell_of_delay(conversation, until)
        case.change(**cases.ANSWERED, snoozed=True, snoozed_until=until)
        actor = Actor.staff(staff)
        note("escalation.snoozed", conversation, actor, escalation=case.id, until=until)


def morning_in(*, days: int) -> datetime:
    """Nine o'clock in the shop on that day, or when it next opens."""
    schedule = Hours.load().schedule
    day = timezone.localdate(timezone=schedule.zone) + timedelta(days=days)
    return schedule.next_open(datetime.combine(day, time(9), schedule.zone))


def _tell_of_delay(conversation: Conversation, until: datetime) -> None:
    zone = Hours.load().schedule.zone
    day = timezone.localdate(until, zone)
    if day == timezone.localdate(timezone=zone):
        text = _("Your request is still with our team. We'll look at it again later today.")
    else:
        text = _("Your request is still with our team. We'll look at it again on %(day)s.")
        text %= {"day": write_day(day)}
    if not conversation.messages.filter(seq=conversation.last_seq, text=text).exists():
        add_message(conversation, SYSTEM, text, private=False)


def hand_back(*, case: Escalation, staff: User, seen: int | None) -> None:
    with working_on(case, staff) as conversation:
        require_read(conversation, seen)
        cases.close_case(conversation, case, Outcome.HANDED_BACK, Actor.staff(staff))


def resolve(
    *,
    case: Escalation,
    staff: User,
    seen: int | None,
    needed: bool | None = None,
    cause: str | None = None,
    text: str = "",
    replaces: str | None = None,
) -> None:
    with working_on(case, staff) as conversation:
        require_read(conversation, seen)
        if conversation.actions.filter(status__in=FOR_A_WORKER).exists():
            message = gettext_lazy("An action is still running. Wait for its outcome.")
            raise refuse("ACTION_RUNNING", message)
        verdicts.mark(conversation, case, Actor.staff(staff), needed, cause, text, replaces)
        notice = _("%(name)s marked this as resolved. Write again if you need anything else.")
        add_message(conversation, SYSTEM, notice % {"name": public_name(staff)}, private=False)
        cases.close_case(conversation, case, Outcome.RESOLVED, Actor.staff(staff))


def _join(conversation: Conversation, staff: User) -> Escalation:
    announced = conversation.control == Control.STAFF
    case = step_in(conversation, staff)
    if case.owner and case.owner != staff:
        message = gettext_lazy("{name} already has this conversation.")
        raise refuse("ALREADY_CLAIMED", format_lazy(message, name=name_of(case.owner)))
    if not announced:
        text = _("%(name)s from our team has joined the chat.") % {"name": public_name(staff)}
        add_message(conversation, SYSTEM, text, private=False)
    return case
