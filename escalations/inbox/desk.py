"""The middle and right panes: all that staff are shown about one conversation."""

import time
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.contrib.auth.models import User
from django.db.models import OuterRef, Subquery
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.models import ActorKind, Event
from audit.trail.descriptions import describe as describe_event
from audit.trail.events import personal_part
from audit.trail.staff_names import with_staff
from escalations.inbox.facts import facts_of, warnings_of
from escalations.inbox.labels import LOOKUPS, RULES, STOPPED_BY, VERIFICATION, task_label, why_held
from escalations.inbox.order_history import Rejection, open_returns, rejections_of
from escalations.inbox.order_panels import OrderPanel
from escalations.models import Escalation, Note, Presence, StaffTask
from escalations.quality.findings import Finding
from escalations.queue.decisions import approver_for_action
from escalations.queue.package import MAX_STEPS, Package, Requester, steps_of
from escalations.staff import team
from orders.errors import Refusal
from orders.money import write_money
from orders.order_list import Listing, WithheldOrder, sound_orders
from orders.port import get_store
from orders.records import Order, Return
from support.agent.state import State
from support.models import Action, Author, Conversation, Message, Status
from support.models.action import FOR_A_WORKER, UNDECIDED
from support.tools.approvals import WAIVABLE
from support.tools.cards import describe

ORDERS = 8
STOPPED = (Status.VOID, Status.FAILED)
STOPS = [f"action.{status}" for status in STOPPED]


@dataclass(frozen=True)
class Decision:
    """An action that staff must decide on, are waiting for, or must know has gone wrong."""

    action: Action
    title: str
    rows: list[tuple[str, str]]
    why: str
    limit: str  # what this person may approve, if the action is over it
    needs_waiver: bool
    desk: "Desk"

    def warnings(self) -> list[tuple[str, str]]:
        return warnings_of(self.action.quoted)

    def rejections(self) -> list[Rejection]:
        return rejections_of(self.action.customer, self.action.order, self.action.tool)

    def open_returns(self) -> list[Return]:
        orders = (panel.order for panel in self.desk.orders or [])
        return [each for o in orders if o.number == self.action.order for each in open_returns(o)]


@dataclass
class Desk:
    conversation: Conversation
    staff: User

    @cached_property
    def latest(self) -> Escalation | None:
        return self.conversation.escalations.select_related("owner").order_by("id").last()

    @property
    def case(self) -> Escalation | None:
        return self.latest if self.latest and not self.latest.closed_at else None

    @property
    def owner(self) -> str:
        return team.name_of(self.case.owner) if self.case and self.case.owner else ""

    def returns_to_queue_at(self) -> datetime | None:
        """When it will be taken from a colleague who is offline."""
        case = self.case
        if not (case and case.owner and case.claimed_at) or case.snoozed:
            return None
        if case.owner == self.staff or team.online().filter(user=case.owner).exists():
            return None
        seen = Presence.objects.filter(user=case.owner).values_list("seen_at", flat=True)
        return max([case.claimed_at, *seen]) + team.GONE_AFTER

    @cached_property
    def package(self) -> Package | None:
        return Package.model_validate(self.latest.package) if self.latest else None

    @cached_property
    def finding(self) -> Finding | None:
        return Finding.of_handoff(self.latest) if self.latest else None

    def received(self) -> list[str]:
        return team.received_from(self.staff)

    @cached_property
    def actions(self) -> list[Action]:
        return list(self.conversation.actions.all())

    @property
    def verification(self) -> str:
        return str(VERIFICATION[Requester.of(self.conversation.context).verification])

    def entries(self) -> list[Message | Note]:
        """By sequence number, never by time, so that every screen shows one order."""
        messages = self.conversation.messages.filter(seq__lte=self.conversation.last_seq)
        for message in messages:
            message.name = self.writers.get(message.seq, message.name)
        placed: list[tuple[int, int, Message | Note]] = [(m.seq, 0, m) for m in messages]
        placed += [(note.after_seq, note.id, note) for note in self.conversation.notes.all()]
        return [entry for *_place, entry in sorted(placed, key=lambda each: each[:2])]

    @cached_property
    def writers(self) -> dict[int, str]:
        """Which colleague wrote each message, by `seq`. The customer may have been given no name."""
        sent = Event.objects.filter(
            conversation=self.conversation.id, name="message.sent", actor_kind=ActorKind.STAFF
        )
        written = dict(with_staff(sent).values_list("data__seq", "staff"))
        users = User.objects.filter(username__in=written.values())
        names = {user.username: team.name_of(user) for user in users}
        return {seq: names.get(actor, actor) for seq, actor in written.items()}

    @property
    def undecided(self) -> bool:
        return any(action.status in UNDECIDED for action in self.actions)

    def generated_brief(self) -> str:
        briefs = self.latest.briefs if self.latest else {}
        return str(briefs.get(get_language()) or next(iter(briefs.values()), ""))

    def why(self) -> str:
        package = self.package
        if package is None:
            return ""
        detail = "" if package.detail == package.request else package.detail
        return str(RULES.get(package.rule, detail))

    def progress(self) -> list[tuple[str, str]]:
        tasks = self.package.tasks if self.package else []
        return [(task_label(task.workflow), " · ".join(task.values.values())) for task in tasks]

    def judgement(self) -> list[tuple[str, int]]:
        readings = self.package.judgement if self.package else []
        return [(task_label(r.intent), round(100 * r.confidence)) for r in readings]

    def decisions(self) -> list[Decision]:
        pending = [a for a in self.actions if self.case and a.status in (*UNDECIDED, *FOR_A_WORKER)]
        return [*(self._decision(action, why_held(action)) for action in pending), *self._stopped()]

    def _stopped(self) -> list[Decision]:
        """What staff approved and did not happen, until it is tried again or they close the case."""
        stopped = {str(a.id): a for a in self.actions if a.status in STOPPED and a.approver}
        if not (stopped and self.latest):
            return []
        since = self.latest.closed_at or self.latest.opened_at
        shown = []
        for stop in steps_of(self.conversation.id).filter(name__in=STOPS, at__gte=since):
            action = stopped.get(stop.data["action"])
            later = (a for a in self.actions if a.created_at > stop.at)
            if action and not any(a.order == action.order for a in later):
                shown.append(self._decision(action, self._why_stopped(stop)))
        return shown

    def _why_stopped(self, stop: Event) -> str:
        if stop.rule in STOPPED_BY:
            return str(STOPPED_BY[stop.rule])
        why: str = personal_part(stop).get("text", "")
        if stop.rule and self.conversation.language != get_language():  # `why` is in theirs
            why += f" ({stop.rule.replace('_', ' ').lower()})"
        return why

    @cached_property
    def tasks(self) -> list[StaffTask]:
        return list(self.conversation.staff_tasks.filter(closed_at=None).order_by("id"))

    def outcomes(self) -> list[tuple[str, Action]]:
        return [(describe(action), action) for action in reversed(self.actions)]

    def steps(self) -> list[tuple[str, Event]]:
        events = with_staff(steps_of(self.conversation.id))[:MAX_STEPS]
        return [(word_step(event), event) for event in events]

    def others(self) -> list[Conversation]:
        customer = self.conversation.context.customer
        theirs = Conversation.objects.filter(
            context__customer=customer, last_seq__gt=0, erased_at=None
        )
        written = Message.objects.filter(conversation=OuterRef("pk"), author=Author.CUSTOMER)
        others = theirs.annotate(opening=Subquery(written.values("text")[:1])).order_by(
            "-active_at"
        )
        return list(others.exclude(pk=self.conversation.id)[:4]) if customer else []

    @property
    def orders_version(self) -> str:
        """The store may be remote, so it is asked again only after an action, or after a minute."""
        customer = self.conversation.context.customer
        done = Action.objects.filter(customer=customer, status__in=[Status.DONE, Status.REQUESTED])
        settled = done.count() if customer else None  # in any of their conversations
        counts = f"{settled}-{len(self.actions)}-{self.undecided}-{len(self.tasks)}"
        return f"{self.conversation.id.hex}-{counts}-{time.time() // 60:.0f}"

    @cached_property
    def listing(self) -> Listing:
        customer = self.conversation.context.customer
        return list(get_store().list_orders(customer, ORDERS)) if customer else []

    def unreadable_orders(self) -> list[str]:
        listed = self.listing if self.orders is not None else []
        return [each.number for each in listed if isinstance(each, WithheldOrder)]

    @cached_property
    def orders(self) -> list[OrderPanel] | None:
        """The one that the handoff is about comes first. None if the store gave no usable answer."""
        customer = self.conversation.context.customer
        focus = State.load(self.conversation).focus
        involved = self.package.orders[:ORDERS] if self.package and self.case else []
        involved += [task.order for task in self.tasks if task.order]
        involved += [focus] if focus else []
        try:
            orders = sound_orders(self.listing)
            for number in (
                set(involved) - {order.number for order in self.listing} if customer else ()
            ):
                orders += _older_order(customer, number)
        except (Refusal, ValidationError):
            return None
        ranked = [*involved, *(order.number for order in orders)]
        orders = sorted(orders, key=lambda order: ranked.index(order.number))
        return [OrderPanel(o, o.number in involved) for o in orders]

    def _decision(self, action: Action, why: str) -> Decision:
        limit = approver_for_action(self.staff, action.quoted, action.created_at).limit
        return Decision(
            action,
            title=describe(action),
            rows=facts_of(action),
            why=why,
            limit=write_money(limit, action.quoted.shop_currency) if action.amount > limit else "",
            needs_waiver=action.rule == WAIVABLE,
            desk=self,
        )


def word_step(event: Event) -> str:
    if event.name == "tool.read" and event.tool in LOOKUPS:
        return str(LOOKUPS[event.tool])
    if event.name == "task.finished" and "done" in event.data:
        if event.data["kind"] == StaffTask.Kind.ANSWER_CONFLICT:
            return (
                _("Answered a task with yes")
                if event.data["done"]
                else _("Answered a task with no")
            )
        if not event.data["done"]:
            return _("Turned a task down")
    return describe_event(event)


def _older_order(customer: str, number: str) -> list[Order]:
    try:
        return [get_store().get_order(customer, number)]
    except Refusal as refusal:
        if refusal.is_fault:
            raise
        return []  # a number that they typed, which is not one of theirs
