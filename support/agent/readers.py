"""Turns unread messages into commands: by code if it can, else by Claude, else by the embedded reader."""

import logging
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from orders.errors import Refusal
from orders.records import Order
from support.agent import claude
from support.agent.commands import Command, Intent, Situation
from support.agent.shortcuts import press, read_plainly
from support.agent.state import Heard
from support.agent.turn import Turn
from support.handoff import Handoff
from support.models import Message
from support.tools.reads import list_orders
from support.workflows import topic_of

if TYPE_CHECKING:
    from support.agent.embedded.reader import EmbeddedReader

log = logging.getLogger(__name__)
_loading = threading.Lock()


def embedded_reader() -> "EmbeddedReader":
    with _loading:
        return _load_embedded_reader()


@cache
def _load_embedded_reader() -> "EmbeddedReader":
    from support.agent.embedded.reader import EmbeddedReader  # slow, and most commands never read

    return EmbeddedReader(encoder_name=settings.ENCODER, cache_dir=settings.CACHE_DIR)


def read_messages(turn: Turn, messages: Sequence[Message]) -> list[Heard]:
    commands: list[Heard] = []
    prose: list[Message] = []
    for message in messages:
        plain = read_plainly(turn, message, alone=len(messages) == 1)
        if plain is None:
            prose.append(message)
        elif prose and plain:
            # "Cancel 1002", then "no": the order of the two matters.
            commands += _read_prose(turn, prose)
            prose = []
        commands += plain or []
    commands += _read_prose(turn, prose) if prose else []
    turn.reading |= {
        "topic": topic_of(commands, turn.state),
        "summary": ", ".join(heard.intent.replace("_", " ") for heard in commands) or "yes",
        "personal": {"commands": [heard.model_dump(exclude_defaults=True) for heard in commands]},
    }
    return commands


def _read_prose(turn: Turn, messages: Sequence[Message]) -> list[Heard]:
    orders = _recent_orders(turn)
    commands = None
    if settings.ANTHROPIC_API_KEY:
        try:
            commands = claude.read(turn, messages, orders)
            turn.reading["reader"] = "claude"
        except claude.Unavailable as error:
            log.warning("Claude gave no reading, so the embedded reader takes this turn: %s", error)
    if commands is None:
        task, turn.reading["reader"] = turn.state.task, "embedded"
        situation = Situation(
            workflow=task.workflow if task else None,
            step=task.step.partition(":")[0] if task and task.step else None,
            order_numbers=tuple(order.number for order in orders),
        )
        commands = [
            c for message in messages for c in embedded_reader().read(message.text, situation)
        ]
    return [_as_heard(turn, command, messages[-1]) for command in commands]


def _as_heard(turn: Turn, command: Command, message: Message) -> Heard:
    heard = Heard(**dict(command))
    heard.text = heard.text or message.text
    task = turn.state.task
    answers = command.intent == Intent.ANSWER or (task and command.intent == task.workflow)
    if answers and command.position and (button := press(turn, command.position)):
        heard.step, heard.picks, heard.position = button.step, button.picks, None
        heard.which_order = None  # "the last one" was the last in the list
    return heard


def _recent_orders(turn: Turn) -> list[Order]:
    if not turn.conversation.context.verified or list_orders.name in turn.policy.disabled_tools:
        return []
    turn.tools = [list_orders.name]
    try:
        return turn.read(list_orders)
    except Refusal as refusal:
        if handoff := Handoff.over(refusal):
            raise handoff from refusal
        return []
