"""An escalation's life: opened, owned, waited on, closed. Every function needs the conversation locked."""

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone, translation

from audit.trail.events import SYSTEM, Actor
from escalations.models import Escalation, Hours, Outcome
from escalations.queue.package import Package, build_package
from support.conversations import handoff
from support.conversations.changes import note
from support.conversations.handoff import Handoff, Trigger
from support.models import Author, Control, Conversation, Message
from support.tools import settlement

AWAKE = {"snoozed": False, "snoozed_until": None}
ANSWERED = {"waiting_since": None, "due_at": None, "reported": False}


def open_case(conversation: Conversation, cause: Handoff) -> Escalation:
    with translation.override(settings.LANGUAGE_CODE):  # staff read this, not the customer
        package = build_package(conversation, cause)
        summary = package.summary(cause.trigger)
    return Escalation.objects.create(
        conversation=conversation,
        trigger=cause.trigger,
        rule=package.rule[:60],
        priority=package.priority(cause.trigger),
        summary=summary,
        package=package.model_dump(mode="json"),
    )


def current_case(conversation: Conversation) -> Escalation | None:
    return Escalation.open().filter(conversation=conversation).first()


def learn_request(case: Escalation, text: str) -> None:
    """Many ask for a person first, and only then say what it is about."""
    package = Package.model_validate(case.package)
    if not package.explained and (not package.request or case.trigger == Trigger.CUSTOMER_REQUEST):
        package.request = " · ".join(filter(None, [package.request, text]))
        package.explained = True
        summary = package.summary(Trigger(case.trigger))
        case.change(package=package.model_dump(mode="json"), summary=summary)


def give(conversation: Conversation, case: Escalation, owner: User, actor: Actor) -> None:
    handoff.take_over(conversation, actor)
    if case.owner != owner:
        case.change(owner=owner, claimed_at=timezone.now())
        name = "escalation.claimed" if actor == Actor.staff(owner) else "escalation.assigned"
        given_to = {} if actor == Actor.staff(owner) else {"summary": owner.get_username()}
        note(name, conversation, actor, escalation=case.id, **given_to)


def release(conversation: Conversation, case: Escalation, actor: Actor, rule: str = "") -> None:
    conversation.control = Control.WAITING
    case.change(owner=None, claimed_at=None, hand_back_after=None)
    note("escalation.returned_to_the_queue", conversation, actor, escalation=case.id, rule=rule)
    await_staff(conversation, case)


def await_staff(conversation: Conversation, case: Escalation) -> None:
    """It is the staff's turn: a snooze ends, and the clock runs unless it already does."""
    if case.snoozed:
        case.change(**AWAKE)
        note("escalation.woken", conversation, SYSTEM, escalation=case.id)
    if case.waiting_since is None:
        now = timezone.now()
        case.change(waiting_since=now, due_at=Hours.load().due(case.priority, now))


def mark_answered(case: Escalation, seen: int | None = None) -> None:
    """A customer who has written to staff after `seen` is still waiting."""
    written = Message.objects.filter(conversation=case.conversation_id, recipient=Author.STAFF)
    if seen is None or not written.filter(seq__gt=seen).exists():
        case.change(**ANSWERED, **AWAKE)
    if case.first_wait is None and case.trigger != Trigger.TAKEOVER:
        now, due = timezone.now(), Hours.load().due(case.priority, case.opened_at)
        case.change(first_wait=now - case.opened_at, on_time=now <= due)


def close_case(conversation: Conversation, case: Escalation, outcome: Outcome, by: Actor) -> None:
    settlement.drop_answered(conversation, since=case.opened_at)
    (handoff.close if outcome is Outcome.RESOLVED else handoff.hand_back)(conversation, by)
    mark_answered(case)
    case.change(closed_at=timezone.now(), outcome=outcome, hand_back_after=None)
    note("escalation.closed", conversation, by, escalation=case.id, outcome=outcome)
