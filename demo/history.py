"""The demo's past month: invented conversations, played through the same code as live ones.

Each has a shopper and an order of its own, so the tour's orders and refund limits are untouched.
"""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any, Literal
from unittest.mock import patch
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from audit.trail.events import SYSTEM
from demo.shop import read_data
from escalations.models import Escalation
from escalations.quality import verdicts
from escalations.queue import decisions, ownership, replies
from orders.imports.store_file import StoreFile
from orders.models import Variant
from orders.port import get_store
from orders.records import Record
from support.agent.worker import work_on
from support.channels.chat.widget import ratings
from support.conversations import customer, sweeper
from support.identity.verification import Identity
from support.models import Conversation, Mode, Proof, Status
from support.policy.versions import change_policy
from support.simulation import Press, act_as_customer
from support.uploads.files import load_store

MONTH = timedelta(days=30)
TYPING = timedelta(seconds=40)
FIRST_ORDER = 900

Waits = Iterator[timedelta]


class Finding(Record):
    cause: str = ""
    text: str = ""


class Handling(Finding):
    after: int  # minutes
    says: str
    approves: bool = False
    needed: bool = True


class Verdict(Finding):
    missed: bool = False


class Scene(Record):
    """See data/history.toml."""

    hours_ago: float
    name: str = ""
    bought: str = ""
    status: Literal["paid", "shipped", "delivered"] = "delivered"
    age: int = 3
    turns: list[str | Press]
    staff: Handling | None = None
    rating: tuple[int, str] | None = None
    review: Verdict | None = None


def play_history() -> None:
    """Call it before the server's threads start, because it sets the clock for the whole process."""
    today = timezone.now()
    scenes = [Scene(**scene) for scene in read_data("history")["scenes"]]
    starts = [today - timedelta(hours=scene.hours_ago) for scene in scenes]
    load_store(_shoppers(scenes, starts))
    with time_at(today - MONTH):
        change_policy(actor=SYSTEM, mode=Mode.FULL)
    # Scenes overlap, and whichever is due first goes on, so that the trail is in order of time.
    due = sorted((starts[n], n, _play(scene, n)) for n, scene in enumerate(scenes))
    with patch.object(settings, "ANTHROPIC_API_KEY", ""):
        while due and due[0][0] < today:
            at, number, steps = heapq.heappop(due)
            with time_at(at):
                if wait := next(steps, None):
                    heapq.heappush(due, (at + wait, number, steps))


@contextmanager
def time_at(moment: datetime) -> Iterator[None]:
    """The trail cannot be dated back afterwards, so Django is told another time while it is written."""
    behind = datetime.now(UTC) - moment

    class Clock(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) - behind

    with patch.object(timezone, "datetime", Clock):
        yield


def _play(scene: Scene, number: int) -> Waits:
    identity, now = None, timezone.now()
    if scene.name:
        shopper = get_store().get_customer(f"p{number}")
        identity = Identity(shopper, Proof.JWT, now, now + MONTH)
    conversation, _token = customer.start_conversation(identity=identity, client_address="demo")
    for turn in scene.turns:
        conversation.refresh_from_db()
        act_as_customer(conversation, turn)
        work_on(conversation.id)
        yield TYPING
    # What the agent made of a scene is not scripted, so each later part checks that it applies.
    if case := conversation.escalations.first():
        if scene.staff is None:
            return
        yield timedelta(minutes=scene.staff.after)
        yield from _handle(case, scene.staff)
    else:
        yield sweeper.SILENCE
        sweeper.sweep()
    yield TYPING
    _look_back(conversation.id, scene)


def _handle(case: Escalation, handling: Handling) -> Waits:
    staff, chat = User.objects.get(username="agent"), case.conversation
    ownership.claim(case=case, staff=staff)
    replies.reply(conversation_id=chat.id, staff=staff, client_id=uuid4(), text=handling.says)
    yield 3 * TYPING
    if chat.actions.filter(status=Status.SUSPENDED).exists():
        if handling.approves:
            chat.refresh_from_db()
            decisions.approve(case=case, staff=staff, seen=chat.last_seq)
            work_on(chat.id)
        else:
            decisions.reject(case=case, staff=staff)
        yield TYPING
    finding = handling.model_dump(include={"needed", "cause", "text"})
    ownership.resolve(case=case, staff=staff, seen=None, **finding)


def _look_back(conversation_id: UUID, scene: Scene) -> None:
    if scene.rating and ratings.may_rate(Conversation.objects.get(pk=conversation_id)):
        score, comment = scene.rating
        ratings.rate(conversation_id=conversation_id, score=score, comment=comment)
    if scene.review and verdicts.unreviewed().filter(pk=conversation_id).exists():
        reviewer = User.objects.get(username="supervisor")
        verdicts.review(conversation_id=conversation_id, staff=reviewer, **dict(scene.review))


def _shoppers(scenes: list[Scene], starts: list[datetime]) -> StoreFile:
    prices = dict(Variant.objects.values_list("sku", "price"))
    customers, orders = [], []
    for number, (scene, start) in enumerate(zip(scenes, starts, strict=True)):
        if not scene.name:
            continue
        home = {"line1": f"{10 + number} Orchard Way", "city": "Salem", "country": "US"}
        home |= {"region": "OR", "postcode": "97301"}
        card = {"id": "visa", "provider": "test", "label": f"Visa ending {3100 + 7 * number}"}
        email = f"{scene.name.lower().replace(' ', '.')}@example.com"
        person = {"id": f"p{number}", "name": scene.name, "email": email, "address": home}
        customers.append(person | {"payment_methods": [card]})
        if scene.bought:
            order = _order(scene, start - timedelta(days=scene.age), prices[scene.bought], number)
            orders.append(order | {"customer": person["id"], "address": home})
    return StoreFile.model_validate({"currency": "USD", "customers": customers, "orders": orders})


def _order(scene: Scene, last_step: datetime, price: Decimal, number: int) -> dict[str, Any]:
    day = timedelta(days=1)
    parcel = {"carrier": "UPS", "tracking": f"1Z999AA1012345{FIRST_ORDER + number:04}"}
    journeys: dict[str, dict[str, Any]] = {
        "paid": {"placed_at": last_step},
        "shipped": {"placed_at": last_step - day, "shipped_at": last_step, **parcel},
        "delivered": {"placed_at": last_step - 4 * day, "shipped_at": last_step - 3 * day}
        | {"delivered_at": last_step, **parcel},
    }
    return journeys[scene.status] | {
        "number": str(FIRST_ORDER + number),
        "status": scene.status,
        "promised_at": journeys[scene.status]["placed_at"] + 6 * day,
        "lines": [{"sku": scene.bought, "quantity": 1, "unit_price": price}],
        "payments": [{"provider": "test", "method": "visa", "amount": price}],
    }
