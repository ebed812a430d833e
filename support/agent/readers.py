"""Works out a turn: code reads what it can, and Claude or else the embedded reader reads the rest."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.errors import Refusal
from support.agent import proof
from support.agent.claude import agent as claude
from support.agent.claude.calls import Calls
from support.agent.claude.client import Unavailable
from support.agent.commit import Reading
from support.agent.dialogue import HANDOFFS, hand_over, press
from support.agent.embedded import agent as embedded
from support.agent.embedded import routing
from support.agent.embedded.alarms import find_alarms
from support.agent.embedded.references import is_called_an_order, stands_for_an_order
from support.agent.embedded.resolution import resolver
from support.agent.language import language_of, speak
from support.agent.order_history import if_readable, read_recent
from support.agent.outcomes import Kind
from support.agent.progress import watch_progress
from support.agent.refusals import explain
from support.agent.requests import Request
from support.agent.shortcuts import read_plainly
from support.agent.tasks import forget_settled, run_tasks
from support.agent.turn import Turn
from support.conversations.card_numbers import MASKED_CARD
from support.models import Message
from support.policy.rollout import straight_to_staff
from support.tools.reads import list_orders
from support.workflows import topic_of

Read = tuple[Message, Request | None]  # with what it means, if code can tell


def think(turn: Turn, messages: Sequence[Message], *, seated: bool) -> tuple[Turn, Reading | None]:
    """Return the turn with its outcomes, and how its messages were read.

    Raises `NoSeat` if it needs Claude and the caller may not wait for that.
    """
    forget_settled(turn)
    task, context = turn.state.task, turn.conversation.context
    awaited_proof = bool(task and task.step in proof.STEPS and not task.set_aside)
    # A guest who has just proved who they are may be outside the rollout.
    if (messages or awaited_proof) and (off := straight_to_staff(turn.conversation, turn.policy)):
        turn.begin(Kind.CHAT, handoff=off)
        return turn, None
    _hide_card_numbers(turn, messages)
    turn.said = [message.text for message in messages]
    read = [(each, read_plainly(turn, each, alone=len(messages) == 1)) for each in messages]
    prose = [message.text for message, request in read if request is None]
    if language := language_of("\n".join(prose)):
        speak(turn.conversation, language)
    can_see_now = awaited_proof and context.verified and task is not None and task.read_blind
    wants_a_person = any(request and request.intent in HANDOFFS for _message, request in read)
    needs_reading = (prose or can_see_now) and not wants_a_person
    calls, reading = Calls(turn.lease, seated), Reading()
    try:
        answered = _try_claude(turn, calls, prose, reading) if needs_reading else None
        turn = answered or _without_claude(turn, read, reading)
    except Refusal as fault:  # in the records that a reader looks at
        turn.begin(Kind.REFUSAL)
        explain(turn, fault)
    reading.model_calls = calls.made
    if calls.fallback:
        turn.begin(Kind.CHAT, effects=[calls.count_fallback])
    if not turn.handoff:
        watch_progress(turn, typed=bool(prose))
    return turn, reading if messages or calls.made else None


def _try_claude(turn: Turn, calls: Calls, prose: Sequence[str], reading: Reading) -> Turn | None:
    """Return None if the embedded reader has to take over."""
    try:
        calls.require_available()
        # What must reach a person waits for no model, and no model can talk it away.
        found = find_alarms(prose, lambda: _titles_bought(turn))
        if alarms := {each.intent: each.text for each in found}:
            intent = next(each for each in HANDOFFS if each in alarms)
            hand_over(turn, intent, alarms[intent])
            reading.reader, reading.overruled_by = "embedded", sorted(alarms)
            reading.requests = [{"intent": each} for each in alarms]
            reading.topic = topic_of(list(alarms), None)
            return turn
        return claude.answer(turn, calls, reading)
    except Unavailable as error:
        calls.fall_back(error)
        return None


def _titles_bought(turn: Turn) -> list[str]:
    turn.tools = [list_orders.name]
    orders = if_readable(lambda: read_recent(turn)) if turn.conversation.context.verified else None
    return [line.title for order in orders or [] for line in order.lines]


def _without_claude(turn: Turn, read: Sequence[Read], reading: Reading) -> Turn:
    """Take the messages in order, because "cancel 1002", then "no", is not the other way round."""
    reading.requests, under_way = [], turn.state.task or turn.state.finished
    for message, request in read:
        if request is None:
            reading.reader = "embedded"
            heard = embedded.read(turn, message.text)
        elif request.utterance:
            heard = routing.take(turn, [request.utterance.model_copy()])
        else:
            press(turn, request)
            reading.requests.append({"intent": request.intent})
            continue
        reading.requests += [each.model_dump(exclude_defaults=True) for each in heard]
    intents = [routing.SERVED_BY.get(each["intent"], each["intent"]) for each in reading.requests]
    reading.topic = topic_of(intents, under_way or turn.state.task)
    run_tasks(turn, resolver)
    return turn


def _hide_card_numbers(turn: Turn, messages: Sequence[Message]) -> None:
    if any(MASKED_CARD.search(message.text) for message in messages):
        turn.begin(Kind.CHAT, exact=True)
        turn.say(_("I've hidden that card number. I never take card details in this chat."))
    for message in messages:
        message.text = MASKED_CARD.sub(_without_card, message.text)


def _without_card(card: re.Match[str]) -> str:
    """Take a masked card out, so that its last digits are not read as an order's number.

    A long order number can pass for a card's. It stays, matches nothing, and so is asked about.
    """
    before, after = card.string[: card.start()], card.string[card.end() :]
    meant = is_called_an_order(before) or stands_for_an_order(before, after) or before[-1:] == "#"
    return f"XXXX{card[0][-4:]}" if meant else ""
