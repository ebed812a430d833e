"""One conversation, a turn at a time: the customer's move, the product's work, the supervisor's."""

import json
from contextlib import contextmanager
from datetime import datetime, timedelta
from random import Random
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch
from uuid import UUID

import time_machine
from django.core import mail
from django.db import transaction
from django.test import override_settings
from django.utils import timezone
from pydantic import BaseModel

from escalations.models import Escalation, StaffTask
from escalations.queue import decisions, ownership
from escalations.staff.roles import ensure_account
from orders.errors import Refusal
from orders.port import get_store
from support import tasks
from support.agent.worker import work_on
from support.conversations.changes import load
from support.conversations.customer import start_conversation
from support.conversations.handoff import Trigger
from support.identity.verification import Identity
from support.models import Author, ConversationUsage, Fallbacks, Proof, Status
from tests.benchmarks.conversations import customer
from tests.benchmarks.conversations.messages_api import answered_by
from tests.benchmarks.conversations.shops import Scenario

MAX_MOVES = 40
MAX_APPROVALS = 10  # in one turn
PAUSE = timedelta(seconds=5)  # before each move, however long the models took
SPEAKERS = {Author.AGENT: "Assistant", Author.STAFF: "Staff", Author.SYSTEM: "Notice"}
SHOP, CUSTOMER, BACKSTAGE, MODEL = "shop", "customer", "backstage", "model"


class Play(BaseModel):
    """All that is kept between turns, beside the product's own rows."""

    scenario: Scenario
    clock: datetime
    conversation: UUID | None = None
    moves: int = 0
    typed: int = 0
    shown_seq: int = 0
    asked: dict[str, int] = {}  # how many requests each role has answered
    lines: list[tuple[str, str]] = []  # each with its source. The customer sees SHOP and CUSTOMER
    others: str = ""  # a digest of other customers' records, as they began
    ending: str = ""
    result: dict[str, Any] = {}

    def said(self, *sources):
        return [text for source, text in self.lines if source in sources]


def take_turn(before, shop, answer):
    """Returns the play after one more move. `answer(role, place, request)` speaks for the models.

    If it raises `Unanswered`, the database is left as it was.
    """
    play = before.model_copy(deep=True)

    def ask(role, request):
        place = play.asked[role] = play.asked.get(role, 0) + 1
        given = answer(role, place, request)
        if role != "customer":
            calls = [f"{call['name']} {json.dumps(call['input'])}" for call in given["calls"]]
            said = " | ".join(filter(None, [given["text"], *calls]))
            play.lines.append((MODEL, f"    ({role} {place}: {said})"))
        return given

    with _repeatable(play), answered_by(ask), transaction.atomic():
        if play.conversation is None:
            _begin(play, shop)
        else:
            _move(play, ask)
        if play.ending:
            play.result = _sum_up(play) | shop.score(play)
        play.clock = timezone.now().replace(microsecond=0) + PAUSE
    return play


@contextmanager
def _repeatable(play):
    """Gives a turn the same time, ids and one-time code whenever it is played."""
    turn = play.moves + bool(play.conversation)
    ids, codes = Random(f"ids {turn}"), Random(f"codes {turn}")
    mail.outbox = []
    with (
        time_machine.travel(play.clock),
        patch("uuid.os", SimpleNamespace(urandom=ids.randbytes)),
        patch("secrets.randbelow", codes.randrange),
        override_settings(EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend"),
    ):
        yield


def _begin(play, shop):
    now, identity = timezone.now(), None
    if play.scenario.customer:
        shopper = get_store().get_customer(play.scenario.customer)
        identity = Identity(shopper, Proof.JWT, now, now + timedelta(days=1))
    play.conversation = start_conversation(identity=identity, client_address="")[0].id
    play.others = shop.digest_others(play.scenario)


def _move(play, ask):
    screen = customer.Screen(load(play.conversation))
    move = ask("customer", customer.build_request(play.scenario, play.said(SHOP, CUSTOMER), screen))
    play.moves += 1
    try:
        match move["calls"]:
            case [{"name": "end", "input": fields}, *_]:
                play.lines.append((BACKSTAGE, f"[The customer leaves: {fields.get('why')}]"))
                play.ending = "left"
                return
            case [{"name": "press", "input": {"label": label}}, *_]:
                play.lines.append((CUSTOMER, f"Customer presses [{label}]"))
                screen.press(label)
            case [{"name": "fill_address", "input": fields}, *_]:
                play.lines.append((CUSTOMER, f"Customer fills in: {', '.join(fields.values())}"))
                screen.fill_address(**fields)
            case _:
                play.lines.append((CUSTOMER, f"Customer: {move['text']}"))
                screen.type(move["text"])
                play.typed += 1
    except Refusal as refusal:
        play.lines.append((CUSTOMER, f"Error: {refusal.message}"))
    _work(play)
    _supervise(play)
    if load(play.conversation).frozen:
        play.ending = "handed off"
    elif play.moves >= MAX_MOVES:
        play.ending = "too long"


def _work(play):
    """Does what a worker would, and shows the customer what came of it."""
    work_on(play.conversation)
    for message in load(play.conversation).messages.filter(seq__gt=play.shown_seq):
        play.shown_seq = message.seq
        if message.author != Author.CUSTOMER:
            play.lines.append((SHOP, f"{SPEAKERS[message.author]}: {message.text}"))
    tasks.mail_codes()
    while mail.outbox:
        sent = mail.outbox.pop(0)
        if play.scenario.owns(sent.to[0]):
            play.lines.append((CUSTOMER, f"E-mail to {sent.to[0]}: {sent.body.strip()}"))


def _supervise(play):
    """Approves what is over a limit, and hands back. Any other handoff is left in the queue."""
    held = Escalation.open().filter(conversation=play.conversation, trigger=Trigger.POLICY_LIMIT)
    for _ in range(MAX_APPROVALS):
        if not (case := held.first()):
            return
        supervisor = {"case": case, "staff": ensure_account("supervisor", "supervisor")}
        try:
            for action in case.conversation.actions.filter(status=Status.SUSPENDED):
                decisions.approve(**supervisor, action=action.id, seen=play.shown_seq)
                play.lines.append((BACKSTAGE, f"[The supervisor approves {action}]"))
                _work(play)
            ownership.hand_back(**supervisor, seen=None)
        except Refusal as refusal:
            play.lines.append((BACKSTAGE, f"[The supervisor is refused: {refusal.message}]"))
            return
        _work(play)


def _sum_up(play):
    here = {"conversation": play.conversation}
    usage = ConversationUsage.objects.filter(**here).first() or ConversationUsage()
    return {
        "ending": play.ending,
        "writes": [
            {"tool": a.tool, "status": a.status, "arguments": a.arguments, "amount": str(a.amount)}
            for a in load(play.conversation).actions.all()
        ],
        "handoffs": list(
            Escalation.objects.filter(**here).order_by("id").values("trigger", "rule")
        ),
        "staff_tasks": list(StaffTask.objects.filter(**here).values("kind", "order", "details")),
        "typed": play.typed,
        "calls": usage.calls,
        "tokens": usage.tokens,
        "dollars": usage.microdollars / 1e6,
        "fallbacks": dict(Fallbacks.objects.values_list("cause", "turns")),
    }
