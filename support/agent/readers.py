"""Turns unread messages into commands: by code if it can, else by Claude, else by the embedded reader."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from audit.trail.events import one_commit
from orders.errors import Category, Refusal
from orders.order_list import Listing, sound_orders
from orders.order_numbers import OrderNumbers
from orders.records import Address, Order
from support.agent.claude import outages
from support.agent.claude import reader as claude
from support.agent.claude.client import Cause, Unavailable
from support.agent.commands import SURE, Command, Intent, Situation
from support.agent.embedded.alarms import find_alarms
from support.agent.embedded.references import is_called_an_order, stands_for_an_order
from support.agent.language import language_of
from support.agent.repeats import without_repeats
from support.agent.seats import NoSeat
from support.agent.shortcuts import press, read_plainly
from support.agent.state import Heard
from support.agent.turn import Turn
from support.conversations.card_numbers import MASKED_CARD
from support.conversations.handoff import Handoff, Trigger
from support.models import Message, Outage
from support.tools.gate import PARTIAL
from support.tools.reads import list_order_numbers, list_orders
from support.workflows import WORKFLOWS, question, topic_of
from support.workflows.order_numbers import read_numbers

if TYPE_CHECKING:
    from support.agent.embedded.reader import EmbeddedReader

T = TypeVar("T")

UNUSABLE_IN_A_ROW = 5  # readings, before supervisors hear of it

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
    prose: list[Message] = []  # read together, in one call
    for message in messages:
        if MASKED_CARD.search(message.text):
            message.text = MASKED_CARD.sub(_without_card, message.text)
            turn.say(_("I've hidden that card number. I never take card details in this chat."))
        plain = read_plainly(turn, message, alone=len(messages) == 1)
        if plain is None:
            prose.append(message)
        elif plain:
            # "Cancel 1002", then "no": the order of the two matters.
            commands += _read_prose(turn, prose) + plain
            prose = []
    commands += _read_prose(turn, prose)
    if turn.read_by_claude:
        commands = without_repeats(commands, messages[-1].seq)
    for heard in commands:
        heard.said = heard.said or heard.text
    turn.reading |= {
        "topic": topic_of(commands, turn.state),
        "summary": ", ".join(heard.intent.replace("_", " ") for heard in commands) or "yes",
        "personal": {"commands": [heard.model_dump(exclude_defaults=True) for heard in commands]},
    }
    return commands


def _without_card(card: re.Match[str]) -> str:
    """Its last digits are no order number. But a long order number can pass for a card's, and then
    it stays as a reference that matches nothing, so that the customer is asked.
    """
    before, after = card.string[: card.start()], card.string[card.end() :]
    meant = is_called_an_order(before) or stands_for_an_order(before, after) or before[-1:] == "#"
    return f"XXXX{card[0][-4:]}" if meant else ""


def _read_prose(turn: Turn, messages: Sequence[Message]) -> list[Heard]:
    if not messages:
        return []
    said = "\n".join(message.text for message in messages)
    turn.language = language_of(said) or turn.language
    translation.activate(turn.language)
    turn.tools = [list_orders.name, list_order_numbers.name, *WORKFLOWS["question"].tool_names]
    try:
        return _read_with_claude(turn, messages, said)
    except Unavailable as error:
        turn.fall_back(error)
        if error.cause is Cause.UNUSABLE:
            outages.note_failure(Outage.ANSWERS, str(error), limit=UNUSABLE_IN_A_ROW)
    return _read_embedded(turn, messages, said)


def _read_with_claude(turn: Turn, messages: Sequence[Message], said: str) -> list[Heard]:
    turn.require_claude()
    if not turn.seated:
        return _read_without_a_seat(turn, messages)
    with one_commit():
        passages = _fetch(lambda: question.sources_for(turn, said[:4000]))
        orders = sound_orders(_recent_orders(turn))
    commands = claude.read(turn, messages, orders, passages)
    outages.note_success(Outage.ANSWERS)
    turn.reading["reader"], turn.read_by_claude = "claude", True
    understood = {command.intent for command in commands if command.confidence >= SURE}
    missed = [alarm for alarm in _alarms(turn, messages) if alarm.intent not in understood]
    if missed:
        turn.reading["overruled_by"] = sorted({alarm.intent for alarm in missed})
    return [_as_heard(turn, command, said) for command in commands] + missed


def _read_embedded(turn: Turn, messages: Sequence[Message], said: str) -> list[Heard]:
    task, turn.reading["reader"] = turn.state.task, "embedded"
    named = embedded_reader().may_name_order(said, expected=bool(task and task.step == "order"))
    listing = _recent_orders(turn) if named else []
    orders, names = sound_orders(listing), _fetch(lambda: read_numbers(turn, listing).names)
    situation = Situation(
        workflow=task.workflow if task else None,
        step=task.step.partition(":")[0] if task and task.step else None,
        after=turn.state.last,
        address=_address_in_question(turn, orders),
    ).with_orders(orders, OrderNumbers(names))
    return [
        _as_heard(turn, command, message.text)
        for message in messages
        for command in embedded_reader().read(message.text, situation)
    ]


def _address_in_question(turn: Turn, orders: Sequence[Order]) -> Address | None:
    """The one that they gave, or else the order's own if they were asked for a new one."""
    task = turn.state.task
    if task is None:
        return None
    asked = (task.workflow, task.step) == ("shipping_address", "address")
    own = (order.address for order in orders if asked and order.number == turn.state.focus)
    return turn.latest("address") or next(own, None)


def _read_without_a_seat(turn: Turn, messages: Sequence[Message]) -> list[Heard]:
    """What must reach a person does not wait. All else is left for Claude to read."""
    if not (alarms := _alarms(turn, messages)):
        raise NoSeat
    turn.reading["reader"] = "embedded"
    return alarms


def _alarms(turn: Turn, messages: Sequence[Message]) -> list[Heard]:
    return [
        _as_heard(turn, command, message.text)
        for message in messages
        for command in find_alarms(embedded_reader(), message.text)
    ]


def _as_heard(turn: Turn, command: Command, said: str) -> Heard:
    heard = Heard(**dict(command), said=said)
    heard.text = heard.text or said
    task = turn.state.task
    answers = command.intent == Intent.ANSWER or (task and command.intent == task.workflow)
    if answers and command.position and (button := press(turn, command.position)):
        heard.step, heard.picks, heard.position = button.step, button.picks, None
        heard.which_order = None  # "the last one" was the last in the list
    return heard


def _recent_orders(turn: Turn) -> Listing:
    return _fetch(lambda: turn.read(list_orders)) if turn.conversation.context.verified else []


def _fetch(read: Callable[[], list[T]]) -> list[T]:
    """A message can be read without its context. A workflow that needs it will meet the refusal again."""
    try:
        return read()
    except Refusal as refusal:
        if refusal.category is Category.ANOMALY and refusal.code != PARTIAL:
            raise Handoff(Trigger.ANOMALY, refusal.code, refusal.message) from refusal
        return []
