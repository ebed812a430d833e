"""Judges the last 30 days by a policy that is not saved yet, with the rules that judge live actions."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from operator import itemgetter

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from audit.models import ActorKind, Event
from audit.trail.events import AGENT, personal_part
from orders.errors import Refusal
from orders.money import ZERO, write_money
from orders.rules.delivered import is_in_window
from orders.writes import Quote, Write
from support.models import Action, Message, Policy, Status
from support.models.action import RESERVING
from support.policy.rollout import straight_to_staff
from support.tools import gate
from support.tools.approvals import WAIVABLE
from support.tools.declaration import TOOLS, write_tool_named
from support.tools.limits import LONGEST_DAYS, hold_given

PERIOD = timedelta(days=30)
HELD = (Status.SUSPENDED, Status.REJECTED, Status.WITHDRAWN, Status.VOID)
DEGRADING = ("conversation.degraded", "conversation.restored", "conversation.closed")
TIME = itemgetter(0)
PREVIEWED = [
    *["mode", "disabled_tools", "rollout_percent", "return_window_days", "require_photo"],
    *["refund_per_order", "refund_per_customer", "refund_per_day", "approval_above"],
]


class Way(models.TextChoices):
    ALONE = "alone", _("Done without staff")
    APPROVAL = "approval", _("Held for approval")
    REFUSED = "refused", _("Refused")
    STAFF = "staff", _("Straight to staff")


@dataclass(frozen=True)
class Difference:
    action: Action
    was: Way
    would_be: Way
    why: str

    @property
    def money(self) -> str:
        quote = self.action.quoted
        return write_money(quote.amount, quote.currency)


@dataclass
class Shift:
    """The actions that went one way and would have gone another."""

    was: Way
    would_be: Way
    count: int = 0
    amounts: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    @property
    def money(self) -> str:
        return ", ".join(write_money(amount, code) for code, amount in self.amounts.items())


@dataclass
class Preview:
    judged: int = 0
    differences: list[Difference] = field(default_factory=list)
    already_different: int = 0  # the policy in force would judge these as the draft does
    unreadable: int = 0  # erased, or of a tool that is gone
    reopened: list[str] = field(default_factory=list)  # orders that the return window refused

    def shifts(self) -> list[Shift]:
        shifts: dict[tuple[Way, Way], Shift] = {}
        for each in self.differences:
            shift = shifts.setdefault((each.was, each.would_be), Shift(each.was, each.would_be))
            quote = each.action.quoted
            shift.count += 1
            shift.amounts[quote.currency] += quote.amount
        return list(shifts.values())


class Ledger:
    """What would have been reserved, by each field that a limit adds them up by."""

    def __init__(self) -> None:
        self.entries: dict[tuple[str, ...], list[tuple[datetime, Decimal]]] = defaultdict(list)
        self.by_order: dict[str, list[tuple[datetime, Action]]] = defaultdict(list)

    def book(self, action: Action, at: datetime, approver: str) -> None:
        fields = {name: getattr(action, name) for name in ("order", "customer", "address_key")}
        for key in (fields | {"approver": approver}).items():
            insort(self.entries[action.tool, *key], (at, action.amount), key=TIME)
        if action.order:
            self.by_order[action.order].append((at, action))


@dataclass(frozen=True)
class Then:
    """The `support.tools.limits.Circumstances` of a past action."""

    ledger: Ledger
    at: datetime
    customer: str
    degraded: bool
    has_photo: bool

    def reserved(self, tool: str, by: str, value: str, days: int | None = None) -> Decimal:
        entries = self.ledger.entries.get((tool, by, value), [])
        first = bisect_right(entries, self.at - timedelta(days=days), key=TIME) if days else 0
        return sum((e[1] for e in entries[first : bisect_left(entries, self.at, key=TIME)]), ZERO)

    def actions_on(self, order: str) -> list[Action]:
        return [action for at, action in self.ledger.by_order.get(order, []) if at < self.at]


@dataclass
class Replay:
    """One policy's month. A refund that it lets through counts against the next, as it would have."""

    policy: Policy
    ledger: Ledger = field(default_factory=Ledger)

    def judge(self, action: Action, then: Then, write: Write, quote: Quote) -> tuple[Way, str]:
        policy, tool = self.policy, write_tool_named(action.tool)
        if unserved := straight_to_staff(action.conversation, policy):
            return Way.STAFF, str(unserved.trigger.label)
        try:
            gate.require_switched_on(gate.Caller(action.conversation, AGENT, policy, ()), tool)
        except Refusal as refusal:
            if refusal.is_fault:
                raise
            return Way.REFUSED, str(_("The mode or a switch forbids it."))
        day = timezone.localdate(then.at)
        if quote.arrived_on and not is_in_window(quote.arrived_on, policy.return_window_days, day):
            return Way.REFUSED, str(_("The return window had ended."))
        hold = hold_given(then, tool, write, quote, policy)
        return (Way.APPROVAL, hold.detail) if hold else (Way.ALONE, "")

    def book(self, action: Action, at: datetime, way: Way | None) -> None:
        """Staff are taken to approve what did happen, and no more. None is for one not judged."""
        if way is Way.ALONE and action.status != Status.VOID:  # its lowered copy is booked instead
            self.ledger.book(action, at, "")
        elif action.status in RESERVING and action.started_at:
            if way is None:
                self.ledger.book(action, action.started_at, action.approver)
            elif way is Way.APPROVAL or action.waived:
                self.ledger.book(action, action.started_at, "staff")


def preview_policy(draft: Policy) -> Preview:
    """It changes nothing."""
    since, preview = timezone.now() - PERIOD, Preview()
    current, drafted = Replay(Policy.current()), Replay(draft)
    for action, at, degraded, has_photo in _actions(since):
        was = _how_it_went(action) if at >= since else None
        if was and (asked := _read(action)):
            (in_force, _why), (would_be, why) = (
                each.judge(
                    action, Then(each.ledger, at, action.customer, degraded, has_photo), *asked
                )
                for each in (current, drafted)
            )
            current.book(action, at, in_force)
            drafted.book(action, at, would_be)
            preview.judged += 1
            preview.already_different += would_be == in_force != was
            if would_be not in (was, in_force):
                preview.differences.append(Difference(action, was, would_be, why))
        else:
            preview.unreadable += was is not None
            current.book(action, at, None)
            drafted.book(action, at, None)
    preview.differences.sort(key=lambda each: -each.action.amount)
    preview.reopened = _reopened(since, current.policy, draft)
    return preview


def _actions(since: datetime) -> Iterator[tuple[Action, datetime, bool, bool]]:
    """With the refunds before the period that its limits still count, in the order of judging."""
    here = {"conversation": OuterRef("conversation"), "at__lte": OuterRef("at")}
    degrading = Event.objects.filter(**here, name__in=DEGRADING).order_by("-id")
    earlier = Q(status__in=RESERVING, started_at__gte=since - timedelta(days=LONGEST_DAYS))
    judged_at = Case(
        When(approver="", then=Coalesce("started_at", "created_at")), default=F("created_at")
    )
    rows = (
        Action.objects.filter(earlier | Q(status__in=HELD, created_at__gte=since))
        .annotate(at=judged_at)
        .annotate(
            last_change=Subquery(degrading.values("name")[:1]),
            has_photo=Exists(Message.objects.filter(**here, extra__has_key="photo")),
        )
        .select_related("conversation__context")
        .order_by("at")
    )
    for action in rows.iterator():
        yield action, action.at, action.last_change == DEGRADING[0], action.has_photo


def _how_it_went(action: Action) -> Way | None:
    """None where the policy had no say: staff began it, it fell through, or a handoff caught it."""
    lapsed = action.status == Status.VOID and action.rule != "replaced"
    if not action.consent or lapsed or action.rule == "handoff":
        return None
    if action.rule == WAIVABLE:
        return Way.REFUSED
    return Way.APPROVAL if action.approver or action.status in HELD else Way.ALONE


def _read(action: Action) -> tuple[Write, Quote] | None:
    try:
        return TOOLS[action.tool].arguments.model_validate(action.arguments), action.quoted
    except (KeyError, ValidationError):
        return None


def _reopened(since: datetime, in_force: Policy, draft: Policy) -> list[str]:
    """A refusal never became an action, so it has no amount."""
    if draft.return_window_days <= in_force.return_window_days:
        return []
    refusals = Event.objects.filter(
        at__gte=since, name="tool.refused", rule=WAIVABLE, actor_kind=ActorKind.AGENT
    ).exclude(order__in=Action.objects.filter(rule=WAIVABLE).values("order"))
    orders = set()
    for event in refusals.select_related("content").iterator():
        if arrived := personal_part(event).get("error", {}).get("details", {}).get("arrived_on"):
            before, after = (
                is_in_window(
                    date.fromisoformat(arrived), p.return_window_days, timezone.localdate(event.at)
                )
                for p in (in_force, draft)
            )
            orders |= {event.order} if after and not before else set()
    return sorted(orders)
