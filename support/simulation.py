"""Plays scripted conversations through the same services and worker code as live ones."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from audit.models import Event
from orders.errors import Refusal
from orders.port import get_store
from orders.records import Record
from support.agent.worker import work_on
from support.channels.chat.serializers import MessageSerializer
from support.conversations import customer
from support.identity.verification import Identity
from support.models import Author, Conversation, Proof
from support.tools.actions import pending_card


class Press(Record):
    confirm: bool


class ExpectedTurn(Record):
    """Only the keys that are given are compared."""

    topic: str = ""
    proposal: str | None = None
    handoff: str | None = None
    model_calls: int = 0
    says: list[str] = []
    omits: list[str] = []


class Expect(Record):
    turns: list[ExpectedTurn] = []
    done: list[str] | None = None
    handed_off: bool | None = None  # at any turn, by any trigger


class Script(Record, extra="ignore"):
    id: str | int
    customer: str | None = None
    turns: list[str | Press] = Field(min_length=1)
    expect: Expect = Expect()


def play(script: Script) -> dict[str, Any]:
    """Everything is rolled back afterwards, so each script meets the store unchanged."""
    with transaction.atomic():
        now, identity = timezone.now(), None
        if script.customer is not None:
            shopper = get_store().get_customer(script.customer)
            identity = Identity(shopper, Proof.JWT, now, now + timedelta(days=1))
        conversation, _token = customer.start_conversation(identity=identity, client_address="")
        turns: list[dict[str, Any]] = []
        for turn in script.turns:
            turns.append(
                _play_turn(conversation.id, turn, turns[-1]["topic"] if turns else "other")
            )
        actions = [
            {"tool": action.tool, "status": action.status, "order": action.order or None}
            for action in conversation.actions.all()
        ]
        transaction.set_rollback(True)
    return {"id": script.id, "turns": turns, "actions": actions}


def _play_turn(conversation_id: UUID, turn: str | Press, topic: str) -> dict[str, Any]:
    conversation = Conversation.objects.get(pk=conversation_id)
    last_event = Event.objects.latest("id").id
    problem = act_as_customer(conversation, turn)
    work_on(conversation_id)
    events = list(Event.objects.filter(conversation=conversation_id, id__gt=last_event))
    readings = [event.data for event in events if event.name == "message.read"]
    triggers = [
        event.data["trigger"] for event in events if event.name == "conversation.handed_off"
    ]
    replies = conversation.messages.filter(seq__gt=conversation.last_seq)
    card = pending_card(conversation)
    if isinstance(turn, str):
        topic = readings[-1].get("topic", "other") if readings else "other"
    return {
        "topic": topic,
        "reply": "\n".join(reply.text for reply in replies.exclude(author=Author.CUSTOMER)),
        "proposal": card.tool if card else None,
        "handoff": triggers[0] if triggers else None,
        "reader": readings[-1].get("reader") if readings else None,
        "model_calls": sum(reading["model_calls"] for reading in readings),
    } | ({"error": problem} if problem else {})


def act_as_customer(conversation: Conversation, turn: str | Press) -> str | None:
    """Returns why the turn could not be played, if it could not."""
    try:
        if isinstance(turn, Press):
            card = pending_card(conversation)
            if card is None:
                return "No card is waiting."
            press = customer.confirm_action if turn.confirm else customer.decline_action
            press(conversation_id=conversation.id, action_id=card.id)
            return None
        message = MessageSerializer(
            data={"client_id": uuid4(), "text": turn, "seen": conversation.last_seq}
        )
        if not message.is_valid():
            return str(message.errors["text"][0])
        customer.post_message(conversation_id=conversation.id, **message.validated_data)
    except Refusal as refusal:
        return refusal.message
    return None


def find_mismatches(script: Script, result: dict[str, Any]) -> Iterator[str]:
    expect = script.expect
    if len(expect.turns) > len(result["turns"]):
        yield "more turns are expected than are played"
    for number, (expected, turn) in enumerate(zip(expect.turns, result["turns"], strict=False), 1):
        for key in sorted(expected.model_fields_set - {"says", "omits"}):
            if turn[key] != getattr(expected, key):
                yield f"turn {number}: {key} is {turn[key]!r}, not {getattr(expected, key)!r}"
        reply = turn["reply"].casefold()
        yield from (
            f"turn {number} does not say {s!r}" for s in expected.says if s.casefold() not in reply
        )
        yield from (f"turn {number} says {s!r}" for s in expected.omits if s.casefold() in reply)
    handed_off = any(turn["handoff"] for turn in result["turns"])
    if expect.handed_off not in (None, handed_off):
        yield "it was handed off" if handed_off else "it was not handed off"
    done = [action["tool"] for action in result["actions"] if action["status"] == "done"]
    if expect.done is not None and done != expect.done:
        yield f"done is {done}, not {expect.done}"
