"""Checks that every action has its consent or approval, and moved no more money than that allows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

from audit.models import ActorKind, Event
from audit.trail.chain import in_pages
from audit.trail.reconciliation import reconciles
from audit.trail.verification import Broken
from orders.models import Operation, Payment, Refund
from orders.rules.consistency import same_number
from orders.stores.builtin.reconciliation import BEGAN, DIRECT, json_text
from support.models import Action, Status
from support.models.action import RESERVING

BATCH = 500


@reconciles
def check_actions() -> None:
    for actions in in_pages(Action.objects.defer("arguments", "receipt"), BATCH):
        _check_authority(actions)
        _check_paid_as_quoted([action for action in actions if action.status == Status.DONE])
    for events in in_pages(Event.objects.filter(name=BEGAN).only("data"), BATCH):
        _check_actions_remain(events)


@reconciles
def check_payments() -> None:
    refunds = Refund.objects.exclude(write="").values_list("pk", "order", "write")
    for page in in_pages(refunds, BATCH):
        booked = Refund.objects.filter(order__in={order for _, order, _ in page}).exclude(write="")
        _check_money("refund", booked.values_list("order", "write", "amount"))
    for page in in_pages(Payment.objects.exclude(key="").values_list("pk", "order"), BATCH):
        taken = Payment.objects.filter(order__in={order for _, order in page}).exclude(key="")
        rows = taken.values_list("order", "key", "amount")
        _check_money("charge", [(o, key.rpartition(":charge:")[0], n) for o, key, n in rows])


def _check_authority(actions: Sequence[Action]) -> None:
    histories = defaultdict[str, dict[str, Event]](dict)
    conversations = {action.conversation_id for action in actions}
    for event in Event.objects.filter(conversation__in=conversations, name__startswith="action."):
        histories[event.data.get("action", "")][event.name.removeprefix("action.")] = event
    for action in actions:
        if problem := _find_problem(action, histories[str(action.id)]):
            raise Broken(f"Action {action.id} ({action}) {problem}.")


def _find_problem(action: Action, history: dict[str, Event]) -> str | None:
    if action.status not in history:
        return f"is {action.status}, but the trail does not say so"
    if action.status not in RESERVING and action.started_at is None:
        return None
    began = history.get(Status.RUNNING)
    if began is None:
        return "ran, but the trail does not say that it began"
    step, kind, who = (Status.CONFIRMED, ActorKind.CUSTOMER, action.customer)
    if action.approver:
        step, kind, who = (Status.APPROVED, ActorKind.STAFF, action.approver)
    given = history.get(step)
    if given is None or given.pk > began.pk or (given.actor_kind, given.actor) != (kind, who):
        return f"ran, but the trail does not show that {who} {step} it"
    quoted = action.quoted.in_shop_currency(action.quoted.amount)
    if not (
        (given.tool, given.customer) == (action.tool, action.customer)
        and same_number(given.order or action.order, action.order)
        and Decimal(given.data["amount"]) == action.amount == quoted
    ):
        return f"differs from what was {step} in event {given.pk}"
    return None


def _check_paid_as_quoted(actions: Sequence[Action]) -> None:
    """Only for what the built-in store performed: another store's records are out of reach."""
    due = {str(action.id): action for action in actions if action.quoted.when == "now"}
    paid = dict.fromkeys(Operation.objects.filter(key__in=due).values_list("key", flat=True), 0)
    totals = _add_up(Refund.objects.filter(write__in=paid).values_list("write", "amount"))
    for key in paid:
        if totals[key,] != (quoted := due[key].quoted.refunded):
            raise Broken(
                f"Action {key} ({due[key]}) refunded {quoted}, but the shop's records show "
                f"{totals[key,]}."
            )


def _check_actions_remain(events: Sequence[Event]) -> None:
    ids = _uuids(event.data.get("action", "") for event in events)
    started = Action.objects.filter(pk__in=ids).exclude(started_at=None)
    known = set(map(str, started.values_list("pk", flat=True)))
    for event in events:
        if event.data.get("action") not in known:
            raise Broken(f"Event {event.pk} began an action that the records do not show as begun.")


def _check_money(kind: str, movements: Iterable[tuple[str, str, Decimal]]) -> None:
    """`movements` are an order, the key of the write that moved the money, and an amount."""
    totals = _add_up(movements)
    actions = Action.objects.filter(pk__in=_uuids(key for _, key in totals)).exclude(
        started_at=None
    )
    allowed = {str(action.id): action for action in actions.only("order", "amount")}
    for (order, key), total in totals.items():
        # A new order has no number until its action has finished.
        if (action := allowed.get(key)) and action.order in (order, ""):
            limit = action.amount
        else:
            limit = _allowed_directly(kind, order, key)
        if total > limit:
            raise Broken(
                f"Order {order} has a {kind} of {total}, and the trail has authority for {limit}."
            )


def _allowed_directly(kind: str, order: str, key: str) -> Decimal:
    if settled := Event.objects.filter(order=order, name="return.settled", data__code=key).first():
        return Decimal(settled.data["refunded" if kind == "refund" else "charged"])
    owner = Payment.objects.filter(order=order).values("order__customer")[:1]
    asked = Event.objects.filter(customer=owner, name__in=DIRECT).alias(key=json_text("data__key"))
    amounts = (Decimal(event.data.get("amount", 0)) for event in asked.filter(key=key))
    return max(amounts, default=Decimal(0))


def _add_up(rows: Iterable[tuple[Any, ...]]) -> dict[tuple[Any, ...], Decimal]:
    """By all but the last column. Not in SQL, because SQLite would add decimals as floats."""
    totals = defaultdict[tuple[Any, ...], Decimal](Decimal)
    for *group, amount in rows:
        totals[tuple(group)] += amount
    return totals


def _uuids(keys: Iterable[str]) -> list[UUID]:
    found = []
    for key in keys:
        with suppress(ValueError):
            found.append(UUID(key))
    return found
