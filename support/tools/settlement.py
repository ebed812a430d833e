"""Closes the requests that something else has dealt with, so that none is carried out twice."""

from collections.abc import Callable
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from audit.database.commits import after_commit
from audit.trail.events import SYSTEM
from orders.order_numbers import OrderName, OrderNumbers
from orders.writes import OrderWrite
from support.agent.state import State, Task
from support.conversations.changes import add_message, changing
from support.models import Action, Author, Control, Conversation, Status
from support.tools import actions
from support.tools.cards import describe
from support.workflows import WORKFLOWS

SETTLED = "ALREADY_SETTLED"
# What the rules say of a request whose money or goods have gone back already.
GIVEN_ALREADY = (
    "ALREADY_COMPENSATED",
    "NOTHING_TO_REFUND",
    "ORDER_CANCELLED",
    "ORDER_EMPTIED",
    "ALREADY_REQUESTED",
)
WITH_STAFF = [Status.SUSPENDED, Status.APPROVED]
WITH_THE_CUSTOMER = [Status.PROPOSED, Status.CONFIRMED]


def settle_requests(conversation: Conversation, done: Action) -> None:
    """Close what a write has dealt with, in each of its customer's conversations.

    Its own must be locked. The others are locked afterwards, one at a time, so as not to deadlock.
    Should that be lost, a request is still checked against its order before it runs.
    """
    if not done.order:
        return
    _settle_in(conversation, done)
    others = Conversation.objects.filter(context__customer=done.customer).exclude(
        pk=conversation.pk
    )
    if not done.approver:
        others = others.filter(actions__order=done.order, actions__status__in=WITH_STAFF)
    for other in set(others.exclude(control=Control.CLOSED).values_list("pk", flat=True)):
        after_commit(_settle_elsewhere, other, done)


def say_settled(request: Action) -> str:
    return _(
        "This request is closed, because order %(order)s has been dealt with since: %(action)s. "
        "Tell us if anything is still missing."
    ) % {"order": request.order, "action": describe(request)}


def close_settled(conversation: Conversation, request: Action) -> None:
    text = say_settled(request)
    actions.move(conversation, request, Status.VOID, SYSTEM, rule=SETTLED, personal={"text": text})
    add_message(conversation, SYSTEM, text, private=True)


def drop_answered(conversation: Conversation, since: datetime) -> None:
    """Drop the tasks that would only ask staff to look into something, if staff have answered."""
    if conversation.messages.filter(author=Author.STAFF, at__gte=since).exists():
        _drop_tasks(conversation, lambda task: WORKFLOWS[task.workflow].asks_staff)


def _settle_elsewhere(conversation_id: UUID, done: Action) -> None:
    with changing(conversation_id) as conversation:
        _settle_in(conversation, done)


def _settle_in(conversation: Conversation, done: Action) -> None:
    # What a customer confirms in one tab does not speak for their other tab. What staff do, does.
    statuses = [*WITH_STAFF, *(WITH_THE_CUSTOMER if done.approver else ())]
    for request in conversation.actions.filter(order=done.order, status__in=statuses):
        if _deals_with(done, request):
            close_settled(conversation, request)
    if done.approver and _gives_back(done):
        _drop_tasks(conversation, lambda task: _may_deal_with(done, task))


def _deals_with(done: Action, request: Action) -> bool:
    if done.tool == "cancel_order":
        return True
    ours, theirs = ({item.line for item in each.quoted.items} for each in (done, request))
    if request.tool == "cancel_order" or not all(map(_gives_back, (done, request))):
        return False
    return bool(ours & theirs) or not ours or not theirs


def _gives_back(action: Action) -> bool:
    return bool(action.quoted.items) or action.tool == "issue_refund"


def _may_deal_with(done: Action, task: Task) -> bool:
    """A task that has not come as far as a card, or as its order, may be for the same thing."""
    if card_id := task.action or task.last_card:
        others = Action.objects.filter(pk=card_id, order=done.order).exclude(pk=done.pk)
        return any(_deals_with(done, card) for card in others)
    workflow = WORKFLOWS[task.workflow]
    changes_an_order = any(issubclass(tool.arguments, OrderWrite) for tool in workflow.writes)
    if not (changes_an_order or workflow.asks_staff):
        return False
    if task.order:
        return task.order == done.order
    typed = next(
        (each.order for each in reversed(task.utterances) if each.order), task.values.order
    )
    return not typed or bool(OrderNumbers([OrderName(number=done.order)]).match(typed))


def _drop_tasks(conversation: Conversation, is_settled: Callable[[Task], bool]) -> None:
    state = State.load(conversation)
    if len(left := [task for task in state.tasks if not is_settled(task)]) < len(state.tasks):
        state.tasks, state.finished, state.buttons, state.offered = left, None, {}, None
        state.save(conversation)
