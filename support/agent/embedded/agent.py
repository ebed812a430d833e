"""The embedded reader's part in a turn: it reads a message, and applies it to the tasks."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.order_list import sound_orders
from orders.order_numbers import OrderNumbers
from orders.records import Address, Order
from support.agent import words
from support.agent.dialogue import press
from support.agent.embedded.address_parts import mend_address
from support.agent.embedded.follow_ups import in_context
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.routing import take
from support.agent.embedded.situation import Situation
from support.agent.embedded.task_words import latest
from support.agent.order_history import if_readable, read_numbers
from support.agent.outcomes import Kind
from support.agent.requests import Intent, Request
from support.agent.shortcuts import TAKING_LEAVE, listed_button, plain, yes_or_no
from support.agent.turn import Turn
from support.agent.utterances import Command, Utterance
from support.tools.reads import get_cart, list_orders, search_help
from support.workflows.addresses import MENDING
from support.workflows.catalogue import CATALOGUE_TOOLS
from support.workflows.steps import ORDER_TOOLS

TOOLS = [tool.name for tool in (*ORDER_TOOLS, *CATALOGUE_TOOLS, get_cart, search_help)]
ACKNOWLEDGING = re.compile(words.pattern("answers.acknowledging"))
THANKING = re.compile(words.pattern("answers.thanks"))


def read(turn: Turn, text: str) -> list[Utterance]:
    """Read one message and apply it. Return what was made of it."""
    turn.tools = TOOLS
    answer = yes_or_no(text)
    # Before a yes, since "OK" is also a state.
    if answer is not False and (mended := mend_address(turn, text)):
        return take(
            turn, [Utterance(intent=Intent.ANSWER, said=text, address=mended, pressed=True)]
        )
    if answer is not None:
        return _take_yes_or_no(turn, text, yes=answer)
    commands = embedded_reader().read(text, _situation(turn, text))
    utterances = [_as_utterance(turn, command, text) for command in commands]
    return take(turn, in_context(turn, utterances))


def _take_yes_or_no(turn: Turn, text: str, *, yes: bool) -> list[Utterance]:
    """Take one that came under no card and no offer."""
    state, said = turn.state, plain(text)
    if not yes:
        intent = Intent.NEVER_MIND
    elif TAKING_LEAVE.fullmatch(said) and (state.offered or not state.task):
        intent = Intent.THANKS
    elif turn.card:
        press(turn, Request(intent=Intent.STRAY_YES))
        return [Utterance(intent=Intent.STRAY_YES)]
    elif state.task:
        intent = Intent.ANSWER
    elif THANKING.search(said):
        intent = Intent.THANKS
    else:
        turn.begin(Kind.CHAT)
        if state.finished and ACKNOWLEDGING.fullmatch(said):
            turn.say(_("Is there anything else I can help with?"))
        else:
            turn.say(_("Nothing is waiting for your confirmation. What else can I help with?"))
        return [Utterance(intent=Intent.STRAY_YES)]
    return take(turn, [Utterance(intent=intent, text=text, said=text, pressed=True)])


def _situation(turn: Turn, text: str) -> Situation:
    task = turn.state.task
    named = embedded_reader().may_name_order(text, expected=bool(task and task.step == "order"))
    may_look = named and turn.conversation.context.verified
    listing = (if_readable(lambda: turn.read(list_orders)) if may_look else None) or []
    orders, numbers = sound_orders(listing), if_readable(lambda: read_numbers(turn, listing))
    return Situation(
        workflow=task.workflow if task else None,
        step=task.step.partition(":")[0] if task and task.step else None,
        after=turn.state.last,
        address=_address_in_question(turn, orders),
    ).with_orders(orders, numbers or OrderNumbers())


def _address_in_question(turn: Turn, orders: Sequence[Order]) -> Address | None:
    """Return the one that they gave, or else the order's own if they were asked for a new one."""
    task = turn.state.task
    if task is None:
        return None
    if (task.step or "").startswith(MENDING):
        return task.values.address
    asked = (task.workflow, task.step) == ("shipping_address", "address")
    own = (order.address for order in orders if asked and order.number == turn.state.focus)
    return latest(task, "address") or task.values.address or next(own, None)


def _as_utterance(turn: Turn, command: Command, said: str) -> Utterance:
    utterance = Utterance(**dict(command), said=said)
    utterance.text = utterance.text or said
    task = turn.state.task
    answers = command.intent == Intent.ANSWER or (task and command.intent == task.workflow)
    if answers and command.position and (button := listed_button(turn, command.position)):
        for step, key in button.values.choices.items():
            utterance.step, utterance.picks = step, [key]
        utterance.position = utterance.which_order = None  # "the last one" was the last listed
    return utterance
