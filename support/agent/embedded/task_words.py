"""Adds to what has been said for a task, and looks values up in it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from orders.search.words import terms
from support.agent.requests import Intent, Values
from support.agent.state import Task
from support.agent.turn import Option
from support.agent.utterances import Utterance

R = TypeVar("R")
Named = Callable[[Utterance], Sequence[Option[R]]]

# The fields that an utterance has under the same name.
SHARED = ("reason", "amount", "address", "quantity", "field", "name", "phone", "coupon")


def hear(task: Task, utterance: Utterance) -> None:
    """Add an utterance. Values that Claude or a button gave come before it, so it can correct them."""
    if not task.utterances:
        task.utterances = _as_utterances(task)
    task.hear(utterance)


def latest(task: Task, field: str) -> Any:
    """Return the last thing that the customer gave for one of an utterance's fields."""
    given = (getattr(each, field) for each in reversed(task.utterances))
    return next((each for each in given if each not in (None, "")), None)


def narrow(
    task: Task, step: str, options: Sequence[Option[R]], named: Named[R] | None = None
) -> Sequence[Option[R]]:
    """Return the options that are left. Each utterance narrows them, or corrects them if it cannot.

    `named` says which options an utterance means. Without it, the words have to hold a label.
    It is empty if nothing that was said means any.
    """
    left: Sequence[Option[R]] = ()
    for each in task.utterances:
        pressed = [option for option in options if each.step == step and option.key in each.picks]
        if meant := pressed or (named(each) if named else _holds_label(options, each)):
            left = [option for option in left if option in meant] or meant
    return left


def _holds_label(options: Sequence[Option[R]], utterance: Utterance) -> list[Option[R]]:
    said = set(terms(utterance.text))
    return [option for option in options if set() < set(terms(option.label)) <= said]


def _as_utterances(task: Task) -> list[Utterance]:
    values = task.values
    order = values.choices.get("order") or values.order or task.order or None
    first = Utterance(
        intent="faulty_item" if values.any_remedy else task.workflow,
        pressed=True,
        order=order,
        wanted=" ".join(values.options),
        **{name: getattr(values, name) for name in SHARED},
    )
    picks = [
        Utterance(intent=Intent.ANSWER, pressed=True, step=step, picks=keys)
        for step, keys in _picks(values, order).items()
        if any(keys)
    ]
    return [first, *picks]


def _picks(values: Values, order: str | None) -> dict[str, list[str]]:
    return {
        "item": [f"{order}:{item.line}" for item in values.items] or [values.sku or ""],
        **{f"variant:{item.line}": [item.new_sku or ""] for item in values.items},
        "product": values.products[:1],
        "variant": [values.sku or ""],
        "payment": [values.payment_method or ""],
        "handover": ["pickup" if values.pickup or values.pickup_day else ""],
        "slot": [values.pickup_day.isoformat() if values.pickup_day else ""],
        **{step: [key] for step, key in values.choices.items() if step != "order"},
    }
