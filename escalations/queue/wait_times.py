"""What a waiting customer is told, from the real queue, who is at work and the opening hours."""

from datetime import datetime, timedelta
from math import ceil
from statistics import median

from django.db.models import Count, F, Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import BaseModel

from audit.trail.events import SYSTEM
from escalations.models import Escalation, Hours
from escalations.staff import team
from orders.prose import join_sentences, write_day
from support.conversations.changes import add_message
from support.conversations.handoff import Trigger
from support.conversations.replies import Reply
from support.models import Conversation, Status
from support.tools.cards import describe

PLACES_EACH = 3  # a person's further escalations join these, and keep nobody else waiting
TYPICAL_MINUTES, MOST_MINUTES = 5, 30


class Place(BaseModel):
    position: int | None
    wait: str


def place_of(conversation: Conversation) -> Place:
    case = Escalation.open().filter(conversation=conversation, owner=None).first()
    if case is None:
        return Place(position=None, wait="")
    position = None if case.snoozed else _ahead_of(case) + 1
    return Place(position=position, wait=_wait(case, position))


def tell_customer(conversation: Conversation, case: Escalation) -> None:
    """The words are the same whatever is suspected or broken."""
    held = conversation.actions.filter(status=Status.SUSPENDED).last()
    named = held if case.trigger in (Trigger.POLICY_LIMIT, Trigger.EXCEPTION_REQUEST) else None
    if named:
        opening = _("This needs a specialist's approval: %(action)s.") % {"action": describe(named)}
    else:
        opening = _("A specialist will take over from here.")
    kept = _("They can see everything so far, so you won't have to repeat yourself.")
    paragraphs = [join_sentences(opening, kept), place_of(conversation).wait]
    if case.trigger == Trigger.SAFETY:
        paragraphs.insert(0, _("If anyone is hurt or in danger, call the emergency services now."))
    paragraphs.append(_("For anything else in the meantime, you can start a new chat."))
    unreachable = not conversation.context.customer and not conversation.context.email
    if unreachable:
        paragraphs.append(_("In case you leave, at which e-mail address can we reach you?"))
    reply = Reply(lead="\n".join(paragraphs), form="email" if unreachable else None)
    add_message(conversation, SYSTEM, reply, private=named is not None)


def _ahead_of(case: Escalation) -> int:
    since = case.waiting_since or timezone.now()
    sooner = Q(waiting_since__lt=since) | Q(waiting_since=since, id__lt=case.id)
    before = Q(priority__lt=case.priority) | Q(sooner, priority=case.priority)
    people = (
        Escalation.open()
        .filter(before, owner=None, snoozed=False)
        .values_list("conversation__context__customer", Lower("conversation__context__email"))
        .annotate(Count("id"))
    )
    return sum(min(n, PLACES_EACH) if customer or email else n for customer, email, n in people)


def _wait(case: Escalation, position: int | None) -> str:
    hours, now = Hours.load(), timezone.now()
    opens = hours.schedule.next_open(now)
    if opens > now:
        return _next_opening(opens.astimezone(hours.schedule.zone))
    at_work = team.online().count()
    if position is None or (not at_work and case.overdue):
        return _("We'll answer here as soon as we can.")
    if not at_work:
        within = timeuntil(now + hours.target_for(case.priority), now)
        return _("Nobody is online just now. We aim to answer within %(time)s.") % {"time": within}
    minutes = ceil(position / at_work) * _minutes_a_case()
    return ngettext(
        "The wait is about %(minutes)d minute.", "The wait is about %(minutes)d minutes.", minutes
    ) % {"minutes": minutes}


def _next_opening(local: datetime) -> str:
    return _("Our team is away until %(time)s (%(zone)s) on %(day)s, and will answer then.") % {
        "time": f"{local:%H:%M}",
        "zone": str(local.tzinfo).replace("_", " "),
        "day": write_day(local),
    }


def _minutes_a_case() -> int:
    finished = Escalation.objects.filter(closed_at__isnull=False, claimed_at__isnull=False)
    spells = finished.annotate(spell=F("closed_at") - F("claimed_at")).order_by("-closed_at")
    minutes = [s / timedelta(minutes=1) for s in spells.values_list("spell", flat=True)[:20]]
    return min(max(ceil(median(minutes)), 1), MOST_MINUTES) if minutes else TYPICAL_MINUTES
