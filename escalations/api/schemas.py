"""What staff are sent."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from audit.models import Event
from audit.trail.descriptions import describe as describe_event
from audit.trail.events import personal_part
from escalations.models import Escalation, Priority
from escalations.queue.package import MAX_STEPS, Package, steps_of
from support.conversations.replies import Card
from support.conversations.transcript import Transcript
from support.models import Action
from support.tools.cards import describe


class FromRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class EscalationView(BaseModel):
    id: int
    conversation: UUID
    trigger: str
    summary: str
    priority: str
    owner: str | None
    opened_at: datetime
    due_at: datetime | None
    snoozed: bool
    closed_at: datetime | None
    outcome: str
    needed: bool | None

    @classmethod
    def of(cls, case: Escalation) -> "EscalationView":
        worded = {
            "conversation": case.conversation_id,
            "priority": Priority(case.priority).name.lower(),
            "owner": case.owner and case.owner.get_username(),
        }
        return cls.model_validate(vars(case) | worded)


class EscalationList(BaseModel):
    count: int
    results: list[EscalationView]


class StepView(BaseModel):
    at: datetime
    name: str
    tool: str
    rule: str
    text: str
    raw: dict[str, Any]

    @classmethod
    def of(cls, event: Event) -> "StepView":
        worded = {"text": describe_event(event), "raw": event.data | personal_part(event)}
        return cls.model_validate(vars(event) | worded)


class EscalationDetail(EscalationView):
    package: Package
    steps: list[StepView]
    generated_briefs: dict[str, str]

    @classmethod
    def of(cls, case: Escalation) -> "EscalationDetail":
        package = Package.model_validate(case.package)
        events = steps_of(case.conversation_id).filter(id__lte=package.last_event)[:MAX_STEPS]
        steps = [StepView.of(event) for event in events][::-1]
        summary = dict(EscalationView.of(case))
        return cls(**summary, package=package, steps=steps, generated_briefs=case.briefs)


class ActionView(BaseModel):
    id: UUID
    tool: str
    description: str
    status: str
    rule: str
    amount: Decimal

    @classmethod
    def of(cls, action: Action) -> "ActionView":
        return cls.model_validate(vars(action) | {"description": describe(action)})


class NoteView(FromRow):
    after_seq: int
    name: str
    text: str
    at: datetime


class StaffTranscript(Transcript):
    notes: list[NoteView]
    actions: list[ActionView]


class QuoteView(BaseModel):
    amount: Decimal
    card: Card
    warnings: list[tuple[str, str]]  # they are also the card's last rows


class TaskView(FromRow):
    id: int
    conversation_id: UUID
    kind: str
    order: str
    details: str
    opened_at: datetime
    due_on: date | None
    closed_at: datetime | None


class TaskList(BaseModel):
    count: int
    results: list[TaskView]


class Generated(BaseModel):
    """Written by Claude."""

    text: str
