"""The handoff package. It is built from rows alone, so it is there when the model is not."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.text import Truncator
from pydantic import BaseModel

from audit.models import Event
from audit.trail.events import VIEWED, personal_part
from escalations.models import Priority
from escalations.models.cases import STRAIGHT_TO_STAFF
from support.agent.state import State, Task
from support.conversations.handoff import Handoff, Trigger
from support.models import Action, Author, Conversation, CustomerContext
from support.models.action import UNDECIDED
from support.tools.cards import describe

MAX_STEPS = 200
URGENT = {Trigger.SAFETY, Trigger.ACCOUNT_SECURITY}
NORMAL = {Trigger.CUSTOMER_REQUEST, Trigger.NO_PROGRESS, Trigger.TAKEOVER, *STRAIGHT_TO_STAFF}
# Workflows and tools that come too late once the parcel has left.
BEFORE_SHIPPING = {"cancel", "shipping_address", "cancel_order", "change_shipping_address"}
ABOUT_THE_LAST_TASK = {Trigger.EXCEPTION_REQUEST, Trigger.CUSTOMER_REQUEST, Trigger.NO_PROGRESS}


class Requester(BaseModel):
    id: str
    name: str
    email: str
    tier: str
    verification: str  # jwt, code, lapsed or unverified

    @classmethod
    def of(cls, context: CustomerContext) -> "Requester":
        unproven = "lapsed" if context.lapsed else "unverified"
        return cls(
            id=context.customer,
            name=context.name,
            email=context.email,
            tier=context.tier,
            verification=context.proof if context.verified else unproven,
        )


class TaskSnapshot(BaseModel):
    workflow: str
    step: str | None
    values: dict[str, str]


class Reading(BaseModel):
    intent: str
    confidence: float = 1


class HeldAction(BaseModel):
    id: UUID
    tool: str
    description: str
    arguments: dict[str, Any]
    items: list[str]


class Package(BaseModel):
    """How things stood at the handoff. Its steps stay in the trail, up to `last_event`."""

    request: str
    explained: bool = False  # `request` includes the first thing that they wrote while waiting
    customer: Requester
    orders: list[str]
    rule: str
    detail: str
    tasks: list[TaskSnapshot]
    tried: list[str]
    judgement: list[Reading]
    action: HeldAction | None
    last_event: int

    def summary(self, trigger: Trigger) -> str:
        subject = self.action.description if self.action else self.request or str(trigger.label)
        return Truncator(" ".join(subject.split())).chars(160)

    def emptied(self) -> "Package":
        customer = self.customer.model_copy(update={"name": "", "email": "", "tier": ""})
        blank: dict[str, Any] = {
            "request": "",
            "detail": "",
            "orders": [],
            "tasks": [],
            "tried": [],
            "action": None,
        }
        return self.model_copy(update=blank | {"customer": customer})

    def priority(self, trigger: Trigger) -> Priority:
        wanted = {task.workflow for task in self.tasks}
        wanted |= {reading.intent for reading in self.judgement}  # a task that handed off is gone
        wanted |= {self.action.tool} if self.action else set()
        if trigger in URGENT or wanted & BEFORE_SHIPPING:
            return Priority.URGENT
        return Priority.NORMAL if trigger in NORMAL else Priority.HIGH


def build_package(conversation: Conversation, handoff: Handoff) -> Package:
    state = State.load(conversation)
    events = Event.objects.filter(conversation=conversation.id).order_by("-id")
    # What came before an earlier spell with staff has been dealt with.
    if ended := events.filter(name__in=["conversation.handed_back", "conversation.closed"]).first():
        events = events.filter(id__gt=ended.id)
    tasks = state.tasks
    if not tasks and state.finished and state.misses and handoff.trigger in ABOUT_THE_LAST_TASK:
        tasks = [state.finished]  # it was refused, and that is why they want a person
    action = conversation.actions.filter(status__in=UNDECIDED).last()
    touched = events.exclude(order="").values_list("order", flat=True)[:MAX_STEPS]
    reading = events.filter(name="message.read").first()
    refusals = events.filter(name="tool.refused")[:5]
    tried = [personal_part(event).get("text", "") for event in refusals][::-1] + state.misses
    return Package(
        request=_request(conversation, tasks, ended),
        customer=Requester.of(conversation.context),
        orders=list(dict.fromkeys(filter(None, [action and action.order, state.focus, *touched]))),
        rule=handoff.rule or handoff.trigger,
        detail=handoff.detail,
        tasks=[
            TaskSnapshot(workflow=task.workflow, step=task.step, values=task.summary)
            for task in tasks
        ],
        tried=list(dict.fromkeys(filter(None, tried))),
        judgement=personal_part(reading).get("commands", []) if reading else [],
        action=_held(action) if action else None,
        last_event=events.values_list("id", flat=True).first() or 0,
    )


def steps_of(conversation: UUID) -> QuerySet[Event]:
    """All that was done in a conversation, as opposed to said. Newest first."""
    events = Event.objects.filter(conversation=conversation).select_related("content")
    return events.exclude(name__in=["message.sent", "note.added", VIEWED]).order_by("-id")


def _request(conversation: Conversation, tasks: list[Task], since: Event | None) -> str:
    written = conversation.messages.filter(recipient=Author.AGENT)
    if tasks and tasks[0].said:
        return tasks[0].said
    last = (written.filter(at__gt=since.at) if since else written).last()
    return last.text if last else ""


def _held(action: Action) -> HeldAction:
    return HeldAction(
        id=action.id,
        tool=action.tool,
        description=describe(action),
        arguments=action.arguments,
        items=[str(item) for item in action.quoted.items],
    )
