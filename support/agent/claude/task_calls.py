"""Applies Claude's calls to the tasks. Code checks each id against this customer's records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from orders.errors import Category, Refusal
from orders.order_list import sound_orders
from orders.records import Address
from support.agent.claude.records import Data, tidy
from support.agent.claude.tools import TASK, arguments_of
from support.agent.dialogue import start_task
from support.agent.embedded import clauses
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.situation import Situation
from support.agent.order_history import if_readable, read_numbers, read_order
from support.agent.outcomes import Kind, Outcome
from support.agent.requests import Values
from support.agent.state import Task
from support.agent.turn import MUST_ASK, Turn
from support.models import Action
from support.tools.cards import draw_card
from support.tools.gate import Plan
from support.tools.reads import get_account, list_orders
from support.workflows import Workflow


@dataclass(frozen=True)
class Call:
    workflow: Workflow
    values: Values
    task: int | None = None  # the one that it replaces
    expect: Kind | None = None
    on_file: str = ""  # the order whose address it uses
    round: int = 0  # calls of one response share it

    def is_met_by(self, outcome: Outcome | None) -> bool:
        if outcome is None:
            return True
        usual = Kind.CARD if self.workflow.writes else Kind.FACTS
        passed_on = outcome.task and outcome.task.workflow != self.workflow.name
        return outcome.kind is (self.expect or usual) and not passed_on


def read_call(turn: Turn, workflow: Workflow, arguments: object) -> Call:
    """Turn a call's arguments into values. Raises `ValidationError` or `Refusal`."""
    given = dict(arguments_of(tuple(workflow.takes)).model_validate(arguments))
    task, expect = given.pop("task"), given.pop("expect")
    method, on_file = given.pop("payment_method", None), given.pop("address_on_file", None)
    values = Values(**given)
    if turn.conversation.context.verified:
        values.order = values.order and _real_number(turn, values.order)
        if "order" in workflow.takes and not values.order and expect == Kind.QUESTION:
            values.choices["order"] = MUST_ASK  # it saw their orders, and could not tell which
        values.payment_method = _method(turn, method) if method else None
        if on_file and not values.address:
            values.address = _address(turn, on_file)
    return Call(workflow, values, task, Kind(expect) if expect else None, on_file or "")


def apply_call(turn: Turn, call: Call, beside: Collection[int]) -> Task:
    """`beside` are the tasks that Claude called in the same breath."""
    state, name, said = turn.state, call.workflow.name, "\n".join(turn.said)
    named = (task for task in state.tasks if task.id == call.task)
    alike = (task for task in state.tasks if _is_same_request(task, call, beside))
    if task := next(named, None) or next(alike, None):
        task.summary = task.summary if task.workflow == name else {}
        task.workflow, task.values, task.utterances = name, call.values.model_copy(deep=True), []
        task.mark_changed()
    else:
        queue = turn.card is not None and call.workflow.needs_card
        task = start_task(turn, name, said or _last_written(turn), call.values, queue=queue)
    task.read_blind = not turn.conversation.context.verified
    return task


def doubt_orders(turn: Turn, said: str, calls: Sequence[Call], looked_at: Collection[str]) -> None:
    """Ask which order is meant if the customer typed a number that Claude passed over.

    Otherwise a slip of one digit, theirs or the model's, would bring a card for another order.
    """
    writes = [
        task for task in turn.state.tasks if task.changed_this_turn and _is_write(task, calls)
    ]
    text = "".join(clauses.wanted(clauses.split(said)))
    if not (writes and turn.conversation.context.verified):
        return
    if not embedded_reader().may_name_order(text, expected=True):
        return
    listing = if_readable(lambda: turn.read(list_orders)) or []
    numbers = read_numbers(turn, listing)
    situation = Situation().with_orders(sound_orders(listing), numbers)
    references = embedded_reader().find_references(text, situation)
    typed = [numbers.match(each) or [each] for each in references]
    used = {*looked_at, *(call.values.order for call in calls), *(call.on_file for call in calls)}
    if any(not used.intersection(each) for each in typed):
        for task in writes:
            if not any(task.values.order in each for each in typed):
                task.values.choices["order"] = MUST_ASK


def describe_outcome(outcome: Outcome) -> Data:
    """Say what became of a call, for Claude and for the check on its words."""
    asked = [each.values.choices for each in outcome.buttons.values() if each.values.choices]
    labels = [label for label, each in outcome.buttons.items() if each.values.choices]
    described: Data = tidy(
        {
            "task": outcome.task and outcome.task.id,
            "handled_by": outcome.task and f"{TASK}{outcome.task.workflow}",
            "outcome": outcome.kind,
            "queued": outcome.queued or None,
            "code_says": [reply.text for reply in outcome.replies],
            "sent_as_it_is": outcome.exact or None,
            "card_to_confirm": outcome.plan and str(draw_card(_as_action(outcome.plan))),
            "needs_staff_approval": bool(outcome.plan and outcome.plan.hold) or None,
            "buttons": list(outcome.buttons),
            "choices": {
                label: choice
                for label, choice in zip(labels, asked, strict=True)
                if "payment" not in choice  # see `records._customer`
            },
        }
    )
    return described


def _as_action(plan: Plan) -> Action:
    arguments, quote = (each.model_dump(mode="json") for each in (plan.write, plan.quote))
    return Action(tool=plan.tool.name, arguments=arguments, quote=quote)


def _is_write(task: Task, calls: Sequence[Call]) -> bool:
    workflows = (call.workflow for call in calls if call.workflow.name == task.workflow)
    return any(each.writes and "order" in each.takes for each in workflows)


def _is_same_request(task: Task, call: Call, beside: Collection[int]) -> bool:
    """Whether a call that names no task repeats or completes this one. It is then done once."""
    old, new = task.values, call.values
    lines = [{item.line for item in each.items} for each in (old, new)]
    had, has = ({*each.model_dump(exclude_defaults=True)} - {"choices"} for each in (old, new))
    may_lack_a_value = task.id not in beside and task.step != "confirm"
    return (
        task.workflow == call.workflow.name
        and (may_lack_a_value or not (had and has) or bool(had & has))
        and (task.order or old.order) in (None, new.order)
        and old.sku in (None, new.sku)
        and (not all(lines) or bool(lines[0] & lines[1]))
        and (not (old.products and new.products) or old.products == new.products)
    )


def _real_number(turn: Turn, typed: str) -> str:
    listing = if_readable(lambda: turn.read(list_orders)) or []
    if any(order.number == typed for order in listing):
        return typed
    matches = read_numbers(turn, listing).match(typed)
    return matches[0] if len(matches) == 1 else typed


def _method(turn: Turn, number: int) -> str:
    methods = turn.read(get_account).payment_methods
    if number > len(methods):
        raise _no_such("payment method")
    return methods[number - 1].id


def _address(turn: Turn, on_file: str) -> Address:
    is_default = on_file.casefold() == "default"
    record: Any = (
        turn.read(get_account) if is_default else read_order(turn, _real_number(turn, on_file))
    )
    address: Address | None = record.address
    if address is None:
        raise _no_such("address")
    return address


def _no_such(thing: str) -> Refusal:
    return Refusal("INVALID_ARGUMENTS", f"They have no such {thing}.", Category.VALIDATION)


def _last_written(turn: Turn) -> str:
    last = turn.conversation.messages.filter(recipient="agent").last()
    return last.text if last else ""
