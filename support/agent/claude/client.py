"""Every call to Claude: within the budgets, with a deadline, counted, and only if it finished."""

import json
import logging
import re
import time
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from audit.database.storable import clean
from orders.deadlines import finish, seconds_left, within
from support.agent.claude import outages
from support.agent.claude.failures import Failure
from support.agent.claude.spending import has_budget, record_usage
from support.models import Conversation

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from anthropic.types import Message, ToolParam

log = logging.getLogger(__name__)

FINISHED = ("end_turn", "tool_use")
FAILURES_BEFORE_REST = 3  # calls in a row
REST_SECONDS, LONGEST_REST = 30, 300
RETRY_PAUSE, LONGEST_PAUSE = 0.5, 5  # seconds. Past that, the embedded reader is the better answer.
ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")  # any other makes the API refuse the request

# By URL and model: each model has its own rate limit, and one can be down or retired alone.
_resting_until: dict[tuple[str, str], float] = {}


class Cause(StrEnum):
    OFF = "off"
    BUDGET = "budget"
    RESTING = "resting"
    LATE = "late"  # the customer has waited too long for another call
    TIMEOUT = "timeout"
    ERROR = "error"
    UNUSABLE = "unusable"


class Unavailable(Exception):
    """Claude gave no usable answer, or was not asked."""

    def __init__(self, why: str, cause: Cause = Cause.UNUSABLE) -> None:
        super().__init__(why)
        self.cause = cause


def sdk() -> "AsyncAnthropic":
    return _build(settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL)


@cache
def _build(key: str, base_url: str) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic  # takes seconds, so only a shop with a key pays for it

    # The SDK's own retry would wait for as long as `retry-after` says, and log no failure.
    return AsyncAnthropic(api_key=key, base_url=base_url, max_retries=0)


def send(**request: Any) -> "Message":
    """One request, which has `MODEL_TIMEOUT` seconds in all."""
    message: Message = finish(sdk().messages.create(**request), settings.MODEL_TIMEOUT)
    return message


def require_available(conversation: Conversation, model: str) -> None:
    """Raise `Unavailable` if this model cannot be called now."""
    if not settings.ANTHROPIC_API_KEY:
        raise Unavailable("there is no key", Cause.OFF)
    _require_rested(model)
    if not has_budget(conversation):
        raise Unavailable("a spending cap is reached", Cause.BUDGET)


def create(conversation: Conversation, *, model: str, **request: Any) -> "Message":
    """Takes at most `MODEL_TIMEOUT`, retry included. The caller has checked `require_available`."""
    _require_rested(model)
    service, timeout = (settings.ANTHROPIC_BASE_URL, model), settings.MODEL_TIMEOUT
    if service in _resting_until:
        _resting_until[service] = time.monotonic() + timeout  # one turn finds out for all
    with within(timeout):
        answer = _try(model, request)
        if isinstance(answer, Failure) and answer.may_pass:
            pause = RETRY_PAUSE if answer.retry_after is None else answer.retry_after
            if pause <= min(LONGEST_PAUSE, seconds_left() / 2):
                time.sleep(pause)
                answer = _try(model, request)
    _resting_until.pop(service, None)
    if isinstance(answer, Failure):
        several = outages.note_failure(model, str(answer), limit=FAILURES_BEFORE_REST)
        if several and not answer.is_about_the_request:
            rest = min(answer.retry_after or REST_SECONDS, LONGEST_REST)
            _resting_until[service] = time.monotonic() + rest
        cause = Cause.TIMEOUT if answer.timed_out else Cause.ERROR
        raise Unavailable(f"the call to {model} failed", cause)
    outages.note_success(model)
    record_usage(conversation, model, answer.usage)
    if answer.stop_reason not in FINISHED:
        raise Unavailable(f"it stopped with {answer.stop_reason}")
    uses = [[block.name, block.input] for block in answer.content if block.type == "tool_use"]
    if clean(uses) != uses:
        raise Unavailable("it made a call with text that cannot be stored")
    return answer


def _try(model: str, request: dict[str, Any]) -> "Message | Failure":
    from anthropic import APIError
    from anthropic.types import Message

    try:
        answer = send(model=model, max_tokens=4096, **request)
        if isinstance(answer, Message) and answer.usage and answer.content is not None:
            return _cleaned(answer)
        failure = Failure("The answer is not a message.")
    except (APIError, ValueError, TimeoutError) as error:
        failure = Failure.from_error(error)
    facts = {"model": model, "status": failure.status, "request_id": failure.request_id}
    log.warning("A call to %s failed: %s", model, failure, extra={"facts": facts})
    return failure


def _cleaned(answer: "Message") -> "Message":
    """Thinking and calls are left as they came, because they must be sent back unchanged."""
    for block in answer.content:
        if block.type == "text":
            block.text = clean(block.text)
    return answer


def _require_rested(model: str) -> None:
    if time.monotonic() < _resting_until.get((settings.ANTHROPIC_BASE_URL, model), 0):
        raise Unavailable(f"{model} is resting after several failures", Cause.RESTING)


def compose(conversation: Conversation, *, system: str, data: dict[str, Any]) -> str:
    """Text for staff, such as a brief. Nothing written here goes to a customer by itself."""
    require_available(conversation, settings.FAST_MODEL)
    messages = [{"role": "user", "content": as_data(data)}]
    response = create(conversation, model=settings.FAST_MODEL, system=system, messages=messages)
    if text := "".join(block.text for block in response.content if block.type == "text").strip():
        return text
    raise Unavailable("it wrote nothing")


def as_data(value: Any) -> str:
    """As JSON, so that nothing a customer or a review says can pass for anything but a string."""
    return json.dumps(to_jsonable_python(value), ensure_ascii=False, separators=(",", ":"))


@cache
def prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.txt").read_text(encoding="utf-8")


@cache
def tool_param(name: str, description: str, arguments: type[BaseModel]) -> "ToolParam":
    schema = _trim(arguments.model_json_schema())
    return {"name": name, "description": description, "input_schema": schema}


def _trim(node: Any) -> dict[str, Any]:
    """Drops what the API rejects or Claude does not need. The whole schema still checks the answer.

    An MCP server's can be in an older draft.
    """
    if not isinstance(node, dict):
        return {}
    choices = node.get("anyOf") or node.get("oneOf") or node.get("allOf") or []
    merged = next((c for c in map(_trim, choices) if c.get("type") != "null"), {})
    merged |= {key: node[key] for key in ("type", "enum", "description") if key in node}
    if "const" in node:
        merged["enum"] = [node["const"]]
    if "$ref" in node:
        merged["$ref"] = str(node["$ref"]).replace("#/definitions/", "#/$defs/")
    if "items" in node:
        merged["items"] = _trim(node["items"])
    if shared := node.get("$defs") or node.get("definitions"):
        merged["$defs"] = {name: _trim(child) for name, child in shared.items()}
    if "properties" in node:
        names = list(filter(ARGUMENT_NAME.fullmatch, node["properties"]))
        merged["properties"] = {name: _trim(node["properties"][name]) for name in names}
        if required := [name for name in names if name in node.get("required", ())]:
            merged["required"] = required
    return merged
