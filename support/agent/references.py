"""Checks a reading's order references against the customer's words and their real orders.

A guest's message was read before their orders were known, and a model can drop or alter a number.
"""

from collections.abc import Sequence
from dataclasses import replace

from orders.order_list import sound_orders
from orders.order_numbers import OrderNumbers, runs_of
from support.agent.commands import Command, Situation
from support.agent.embedded.values import NUMERIC_STEPS
from support.agent.readers import embedded_reader
from support.agent.state import Heard, Task
from support.agent.turn import Turn
from support.tools.reads import list_orders
from support.workflows import WORKFLOWS
from support.workflows.order_numbers import read_numbers
from support.workflows.steps import ORDER_TOOLS


def is_about_orders(workflow: str) -> bool:
    return all(tool in WORKFLOWS[workflow].tools for tool in ORDER_TOOLS)


def check_references(turn: Turn) -> None:
    """Does so once for each message of the task under way."""
    if not is_about_orders(turn.task.workflow):
        return
    for heard in turn.task.heard:
        step = (heard.step or "").partition(":")[0]
        if heard.checked or heard.pressed or step in (*NUMERIC_STEPS, "email", "code"):
            continue
        requests = [
            (task, each)
            for task in turn.state.tasks
            for each in task.heard
            if each.said == heard.said and not each.checked and is_about_orders(task.workflow)
        ]
        if heard.order or embedded_reader().may_name_order(heard.said, expected=True):
            recent = turn.read(list_orders)
            situation = Situation(workflow=turn.task.workflow, step=step or None)
            _correct(
                turn,
                requests,
                situation.with_orders(sound_orders(recent), read_numbers(turn, recent)),
            )
        for _task, each in requests:
            each.checked = True


def _correct(turn: Turn, requests: Sequence[tuple[Task, Heard]], situation: Situation) -> None:
    numbers, reader, said = situation.numbers, embedded_reader(), requests[0][1].said
    for _task, heard in requests:
        if heard.order and reader.names_only_goods(heard.order, said, situation):
            heard.order = None
        heard.order = heard.order and numbers.spell(heard.order)
    # Of a message that Claude read, only a reference beyond doubt counts against its reading.
    plain = {_key(typed, numbers) for typed in reader.find_references(said, situation)}
    reported = {_key(heard.order, numbers) for _task, heard in requests if heard.order}
    if plain <= reported:
        return
    # A whole reading leaves out what is ruled out or taken back.
    missed = {
        key: command
        for command in reader.read(said, replace(situation, step=None))
        if command.order and (key := _key(command.order, numbers)) in plain - reported
    }
    for task, heard in requests:
        if heard.order and _key(heard.order, numbers) in plain:
            continue
        own = [
            key
            for key, command in missed.items()
            if len(requests) == 1 or _is_same_request(command, heard, task)
        ]
        _give(turn, task, heard, [missed.pop(key) for key in own])


def _is_same_request(command: Command, heard: Heard, task: Task) -> bool:
    return (
        command.intent in (heard.intent, task.workflow) or command.text == heard.text != heard.said
    )


def _give(turn: Turn, task: Task, heard: Heard, commands: Sequence[Command]) -> None:
    """The first order is this task's. Each further one becomes a task of its own."""
    if not commands:
        return
    if heard.amount and runs_of(str(heard.amount)) == runs_of(commands[0].order or ""):
        heard.amount = None  # "1308.12" was the order
    heard.order, heard.which_order, heard.checked = commands[0].order, None, True
    later = [[heard.model_copy(update={"order": command.order})] for command in commands[1:]]
    place = turn.state.tasks.index(task) + 1
    turn.state.tasks[place:place] = [Task(workflow=task.workflow, heard=each) for each in later]


def _key(typed: str, numbers: OrderNumbers) -> tuple[str, ...]:
    """The same for two spellings of one reference."""
    return tuple(numbers.match(typed)) or ("".join(runs_of(typed)),)
