"""The bounded loop: Claude looks around with one task's read tools, then replies once."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_jsonable_python

from orders.errors import Refusal
from orders.records import Record
from support.agent.claude.client import Unavailable, as_data, prompt, tool_param
from support.agent.turn import Turn
from support.conversations.handoff import Handoff, Trigger
from support.tools import gate
from support.tools.declaration import TOOLS, ReadTool

MAX_CALLS = 10
MAX_TOKENS = 120_000
MAX_RESULT = 12_000  # characters
MAX_TOOLS_AT_ONCE = 8
ITS_OWN_DOING = ("INVALID_ARGUMENTS", "TOOL_NOT_ALLOWED")  # refusals that are no news to a customer


class Final(BaseModel):
    text: str = Field(description="A few plain sentences for the customer")
    products: list[str] = Field(
        [], description="The ids of up to three products to show, best first"
    )


class Escalation(BaseModel):
    reason: str = Field("", description="For staff")


REPLY = tool_param("reply", "Finish, with your answer. Not before you have looked.", Final)
ESCALATE = tool_param(
    "escalate_to_human",
    "Hand over to staff, when the customer asks or you cannot help. Not for an empty search.",
    Escalation,
)


@dataclass
class Findings:
    """`text` is empty if what Claude wrote did not stand up to its sources."""

    text: str = ""
    products: list[str] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # in our words, so they may be passed on
    in_prose: bool = False  # it ended without `reply`, so having no products means nothing


def look_around(
    turn: Turn,
    task: str,
    request: dict[str, Any],
    *,
    fixed: dict[str, dict[str, Any]] | None = None,
    first: dict[str, dict[str, Any]] | None = None,
) -> Findings:
    """`fixed` holds, by tool, the arguments that code sets whatever Claude passes. `first` holds
    the calls that Claude would begin with: their results go with the request, which saves a call.

    The run only ever appends to its messages, because thinking blocks are bound to what preceded them.
    """
    system = f"{prompt('loop').format(**vars(turn.policy))}\n{prompt(task)}"
    reads = [TOOLS[name] for name in turn.tools if name not in turn.policy.disabled_tools]
    tools = [_as_param(t) for t in reads if isinstance(t, ReadTool)]
    findings, tokens = Findings(), 0

    def run(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return _run(turn, findings, name, {**arguments, **(fixed or {}).get(name, {})})

    turn.require_claude()
    opening = [as_data({**request, "answer_in": turn.language})]
    for name, arguments in (first or {}).items():
        result = run(name, arguments)
        opening.append(f"Result of {name} {as_data(arguments)}: {result['content']}")
    messages: list[Any] = [{"role": "user", "content": "\n".join(opening)}]
    for _call in range(MAX_CALLS):
        response = turn.ask_claude(
            model=settings.MODEL,
            # The mark on the messages caches this run. This one is what other runs can share.
            system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            tools=[*tools, REPLY, ESCALATE],
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        uses = [block for block in response.content if block.type == "tool_use"]
        if any(use.name == "escalate_to_human" for use in uses):
            raise Handoff(Trigger.NO_PROGRESS, "escalate_to_human", "The agent asked for a person.")
        if all(use.name == "reply" for use in uses):
            text = "".join(block.text for block in response.content if block.type == "text")
            findings.in_prose = not uses
            return _finish(turn, findings, uses[0].input if uses else {"text": text}, fixed)
        if len(uses) > MAX_TOOLS_AT_ONCE:
            raise Unavailable("it called too many tools at once")
        results = [
            {"type": "tool_result", "tool_use_id": use.id} | run(use.name, use.input)
            for use in uses
        ]
        messages.append({"role": "assistant", "content": [b.to_dict() for b in response.content]})
        messages.append({"role": "user", "content": results})
        usage = response.usage
        tokens += (
            usage.input_tokens + usage.output_tokens + (usage.cache_creation_input_tokens or 0)
        )
        if tokens > MAX_TOKENS or not turn.seconds_for_claude:
            break
    raise Handoff(Trigger.NO_PROGRESS, "loop_limit", "The agent ran out of calls, tokens or time.")


def _as_param(tool: ReadTool[Record, Any]) -> object:
    return tool_param(tool.name, f"{tool.use} {tool.avoid}", tool.arguments)


def _run(turn: Turn, findings: Findings, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        result = gate.read_named(turn.caller, name, arguments)
    except Refusal as refusal:
        if refusal.is_fault or refusal.code in gate.NEEDS_PROOF:
            raise
        # One that repeats what the model passed would let it write its own source.
        repeats = any(str(v) in refusal.message for v in arguments.values() if not str(v).isdigit())
        if refusal.code not in ITS_OWN_DOING and not repeats:
            findings.refusals.append(refusal.message)
        error = refusal.as_data()
        error["details"].pop("remote", None)  # a server's own words passed no check
        return {"is_error": True, "content": as_data(error)}
    findings.results += result if isinstance(result, list) else [result]
    return {"content": as_data({"data": _shortened(to_jsonable_python(result))})[:MAX_RESULT]}


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _shortened(part) for key, part in value.items() if part not in (None, "", [], {})
        }
    return [_shortened(part) for part in value[:20]] if isinstance(value, list) else value


def _finish(turn: Turn, findings: Findings, arguments: object, fixed: object) -> Findings:
    try:
        final = Final.model_validate(arguments)
    except ValidationError as error:
        raise Unavailable("its reply does not fit the schema") from error
    findings.products = final.products
    sources = [as_data(fixed), *map(_as_source, findings.results), *findings.refusals]
    findings.text = final.text.strip() if turn.may_say(final.text, sources) else ""
    return findings


def _as_source(result: object) -> str:
    """Anyone can write a review, so its links and offers vouch for nothing."""
    data = to_jsonable_python(result)
    if isinstance(data, dict) and "reviews" in data:
        data["reviews"] = [review["rating"] for review in data["reviews"]]
    months = re.findall(r"\d{4}-(0[1-9]|1[0-2])-\d\dT", as_data(data))
    return " ".join([as_data(data), *(calendar.month_name[int(month)] for month in months)])
