"""Checks a reading's order references against the customer's words and their real orders.

A guest's message was read before their orders were known.
"""

from collections.abc import Sequence
from dataclasses import replace

from orders.order_list import sound_orders
from orders.order_numbers import OrderNumbers, runs_of
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.situation import Situation
from support.agent.embedded.values import NUMERIC_STEPS, ON_AN_ORDER
from support.agent.order_history import read_numbers
from support.agent.state import Task
from support.agent.turn import Turn
from support.agent.utterances import Command, Utterance
from support.tools.reads import list_orders
from support.workflows import WORKFLOWS
from support.workflows.steps import ORDER_TOOLS


def is_about_orders(workflow: str) -> bool:
    return all(tool in WORKFLOWS[workflow].tools for tool in ORDER_TOOLS)


def check_references(turn: Turn) -> None:
    """Does so once for each message of the task under way."""
    if not is_about_orders(turn.task.workflow):
        return
    for utterance in turn.task.utterances:
        step = (utterance.step or "").partition(":")[0]
        if utterance.checked or utterance.pressed or step in (*NUMERIC_STEPS, "email", "code"):
            continue
        requests = [
            (task, each)
            for task in turn.state.tasks
            for each in task.utterances
            if each.said == utterance.said and not each.checked and is_about_orders(task.workflow)
        ]
        if utterance.order or embedded_reader().may_name_order(utterance.said, expected=True):
            recent = turn.read(list_orders)
            situation = Situation(workflow=turn.task.workflow, step=step or None)
            _correct(
                turn,
                requests,
                situation.with_orders(sound_orders(recent), read_numbers(turn, recent)),
            )
        for _task, each in requests:
            each.checked = True


def _correct(turn: Turn, requests: Sequence[tuple[Task, Utterance]], situation: Situation) -> None:
    numbers, reader, said = situation.numbers, embedded_reader(), requests[0][1].said
    if any(task.workflow == "shipping_address" for task, _utterance in requests):
        said = ON_AN_ORDER.sub("", said)
    for _task, utterance in requests:
        if utterance.order and reader.names_only_goods(utterance.order, said, situation):
            utterance.order = None
        utterance.order = utterance.order and numbers.spell(utterance.order)
    # Only a reference beyond doubt counts against the first reading.
    plain = {_key(typed, numbers) for typed in reader.find_references(said, situation)}
    reported = {_key(utterance.order, numbers) for _task, utterance in requests if utterance.order}
    if plain <= reported:
        return
    # A whole reading leaves out what is ruled out or taken back.
    missed = {
        key: command
        for command in reader.read(said, replace(situation, step=None))
        if command.order and (key := _key(command.order, numbers)) in plain - reported
    }
    for task, utterance in requests:
        if utterance.order and _key(utterance.order, numbers) in plain:
            continue
        own = [
            key
            for key, command in missed.items()
            if len(requests) == 1 or _is_same_request(command, utterance, task)
        ]
        _give(turn, task, utterance, [missed.pop(key) for key in own])


def _is_same_request(command: Command, utterance: Utterance, task: Task) -> bool:
    return (
        command.intent in (utterance.intent, task.workflow)
        or command.text == utterance.text != utterance.said
    )


def _give(turn: Turn, task: Task, utterance: Utterance, commands: Sequence[Command]) -> None:
    if not commands:
        return
    if utterance.amount and runs_of(str(utterance.amount)) == runs_of(commands[0].order or ""):
        utterance.amount = None  # "1308.12" was the order
    utterance.which_order, utterance.checked = None, True
    one_task_each(turn, task, utterance, [command.order or "" for command in commands])


def one_task_each(turn: Turn, task: Task, utterance: Utterance, orders: Sequence[str]) -> None:
    """Give the first order to this utterance. Each further one needs a card, and so a task."""
    utterance.order, place = orders[0], turn.state.tasks.index(task) + 1
    later = [turn.state.new_task(task.workflow, task.said) for _order in orders[1:]]
    for each, order in zip(later, orders[1:], strict=True):
        each.hear(utterance.model_copy(update={"order": order}))
    turn.state.tasks[place:place] = later


def _key(typed: str, numbers: OrderNumbers) -> tuple[str, ...]:
    """The same for two spellings of one reference."""
    return tuple(numbers.match(typed)) or ("".join(runs_of(typed)),)
