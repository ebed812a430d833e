"""Claude as a reader: one call turns the new messages into commands."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from orders.records import Order
from support.agent.commands import Command, Intent
from support.agent.turn import Turn
from support.models import Message
from support.workflows import WORKFLOWS

if TYPE_CHECKING:
    from anthropic import Anthropic

HISTORY = 6
ORDERS = 6
MEANINGS = {
    Intent.ANSWER: "gives or corrects a value for the current task",
    Intent.NEVER_MIND: "drops the current task",
    Intent.GREETING: "hello",
    Intent.THANKS: "thanks or goodbye",
    Intent.SMALL_TALK: "chat",
    Intent.ARE_YOU_HUMAN: "asks what you are, which is not a request for a person",
    Intent.ANNOYED: "mild annoyance and no request",
    Intent.NO_CODE: "cannot get the e-mailed code",
    Intent.HUMAN: "wants a person",
    Intent.EXCEPTION: "wants an exception to a rule that refused them",
    Intent.COMPLAINT: "a strong complaint or a legal threat",
    Intent.ACCOUNT_SECURITY: "a hijacked account",
    Intent.FRAUD: "suspected fraud",
    Intent.DISPUTE: "a chargeback or a disputed refund",
    Intent.SAFETY: "injury or self-harm",
    Intent.OTHER: "anything else",
}


class Unavailable(Exception):
    """Claude gave no usable answer."""


class Report(BaseModel):
    commands: list[Command] = Field(min_length=1, max_length=8)


@cache
def client(key: str, base_url: str) -> "Anthropic":
    from anthropic import Anthropic  # takes seconds, so only a shop with a key pays for it

    # No retries: the embedded reader answers sooner than a second try would.
    return Anthropic(api_key=key, base_url=base_url, max_retries=0)


def read(turn: Turn, messages: Sequence[Message], orders: Sequence[Order]) -> list[Command]:
    from anthropic import APIError

    meanings = _meanings()
    intents = "\n".join(f"- {name}: {meaning}" for name, meaning in meanings.items())
    prompt = (Path(__file__).parent / "prompts" / "reader.txt").read_text(encoding="utf-8")
    system = prompt.format(intents=intents, **vars(turn.policy))
    turn.lease.extend(settings.MODEL_TIMEOUT)
    turn.model_calls += 1
    try:
        response = client(settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL).messages.create(
            model=settings.FAST_MODEL,
            max_tokens=2048,
            system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            tools=[
                {
                    "name": "report",
                    "description": "Report what the customer wants.",
                    "input_schema": schema_of(Report),
                }
            ],
            messages=[{"role": "user", "content": _brief(turn, messages, orders)}],
            timeout=settings.MODEL_TIMEOUT,
        )
    except APIError as error:
        raise Unavailable(type(error).__name__) from error
    if getattr(response, "stop_reason", None) != "tool_use":
        raise Unavailable("it did not finish with a report")
    try:
        reports = [Report.model_validate(b.input) for b in response.content if b.type == "tool_use"]
    except ValidationError as error:
        raise Unavailable("its report does not fit the schema") from error
    commands = [command for report in reports for command in report.commands]
    if not commands or any(command.intent not in meanings for command in commands):
        raise Unavailable("its report has no known intent")
    return commands


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """The model's JSON schema without what costs tokens and tells Claude nothing."""

    def trim(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        first, *_null = node.get("anyOf", [{}])
        merged = first | node
        kept = ("type", "enum", "description", "required", "$ref", "items")
        trimmed = {key: trim(merged[key]) for key in kept if key in merged}
        for key in {"properties", "$defs"} & merged.keys():
            trimmed[key] = {name: trim(child) for name, child in merged[key].items()}
        return dict(sorted(trimmed.items()))

    return dict(trim(model.model_json_schema()))


def _meanings() -> dict[str, str]:
    meanings = {name: workflow.about for name, workflow in WORKFLOWS.items()}
    for workflow in WORKFLOWS.values():
        meanings |= workflow.hints
    return meanings | {str(intent): meaning for intent, meaning in MEANINGS.items()}


def _brief(turn: Turn, messages: Sequence[Message], orders: Sequence[Order]) -> str:
    """As JSON, so that nothing a customer types can pass for anything but a string."""
    earlier = turn.conversation.messages.filter(seq__lt=messages[0].seq)
    if not turn.conversation.context.verified:
        earlier = earlier.filter(private=False)
    task = turn.state.task
    brief = {
        "orders": [
            f"{o.number}, {o.status}, {o.placed_at:%F}: {'; '.join(i.label for i in o.lines[:10])}"
            for o in orders[:ORDERS]
        ],
        "earlier": [{m.author: m.text[:400]} for m in reversed(earlier.order_by("-seq")[:HISTORY])],
        "current_task": task and task.model_dump(include={"workflow", "step", "values"}),
        "new_messages": [message.text for message in messages],
    }
    return json.dumps(
        {k: v for k, v in brief.items() if v}, ensure_ascii=False, separators=(",", ":")
    )
