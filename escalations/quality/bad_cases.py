"""The bad-case library: what went wrong, and why."""

from typing import Any

from django.db import transaction

from audit.trail.events import SYSTEM, Actor
from escalations.models import BadCase, Cause, Escalation
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import note
from support.conversations.handoff import Trigger
from support.models import Conversation

FAULTS: dict[str, Cause] = {
    Trigger.ANOMALY: Cause.DATA,
    Trigger.TOOL_FAILURE: Cause.INTERFACE,
    Trigger.PLAN_CONFLICT: Cause.MODEL,
}
# Anomalies in which the answer itself is broken, and not the record that it tells of.
BROKEN_ANSWERS = ("schema", "false_empty", "remote_error", "another_", "hook")


def file_fault(conversation: Conversation, case: Escalation) -> None:
    """The cause is a first guess from the rule. Staff can correct it."""
    if cause := FAULTS.get(case.trigger):
        cause = Cause.INTERFACE if case.rule.startswith(BROKEN_ANSWERS) else cause
        file_case(conversation, SYSTEM, BadCase.Kind.FAULT, cause, escalation=case)


def file_case(
    conversation: Conversation,
    actor: Actor,
    kind: BadCase.Kind,
    cause: str,
    text: str = "",
    escalation: Escalation | None = None,
) -> None:
    """An escalation or a review has one bad case at most. The conversation must be locked."""
    if filed := conversation.bad_cases.filter(escalation=escalation).first():
        kind = kind if escalation is None else BadCase.Kind(filed.kind)
        amend_case(bad_case=filed, actor=actor, kind=kind, cause=cause, note=text)
        return
    filed = conversation.bad_cases.create(
        escalation=escalation, kind=kind, cause=cause, note=mask_cards(text), filed_by=actor.id
    )
    _record("bad_case.filed", filed, actor)


@transaction.atomic
def amend_case(*, bad_case: BadCase, actor: Actor, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(bad_case, name, mask_cards(value) if name == "note" else value)
    bad_case.save(update_fields=changes)
    _record("bad_case.changed", bad_case, actor)


def withdraw_case(conversation: Conversation, actor: Actor, escalation: Escalation | None) -> None:
    """Staff take their own finding back. What the code filed stays."""
    findings = conversation.bad_cases.exclude(kind=BadCase.Kind.FAULT)
    if filed := findings.filter(escalation=escalation).first():
        _record("bad_case.withdrawn", filed, actor)
        filed.delete()


def _record(name: str, bad_case: BadCase, actor: Actor) -> None:
    note(
        name,
        bad_case.conversation,
        actor,
        bad_case=bad_case.pk,
        kind=bad_case.kind,
        cause=bad_case.cause,
        fixed=bad_case.fixed,
        personal={"text": bad_case.note} if bad_case.note else None,
    )
