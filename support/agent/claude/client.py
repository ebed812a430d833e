"""Every call to Claude: within the budgets, with a timeout, counted, and only if it finished."""

import json
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from orders.deadlines import release_database
from support.agent.claude.spending import has_budget, record_usage
from support.models import Conversation

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import Message, ToolParam

FINISHED = ("end_turn", "tool_use")
REQUEST_FAULTS = (400, 413, 422)  # about one request, and no reason to stop sending others
REST_SECONDS = 30

_resting_until: dict[str, float] = {}


class Unavailable(Exception):
    """Claude gave no usable answer, or was not asked."""


def sdk() -> "Anthropic":
    return _build(settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL)


@cache
def _build(key: str, base_url: str) -> "Anthropic":
    from anthropic import Anthropic  # takes seconds, so only a shop with a key pays for it

    # No retries: the embedded reader answers sooner than a second try would.
    return Anthropic(api_key=key, base_url=base_url, max_retries=0)


def require_available(conversation: Conversation) -> None:
    if not settings.ANTHROPIC_API_KEY:
        raise Unavailable("there is no key")
    if time.monotonic() < _resting_until.get(settings.ANTHROPIC_BASE_URL, 0):
        raise Unavailable("it failed a moment ago")
    if not has_budget(conversation):
        raise Unavailable("the token budget is spent")


def create(conversation: Conversation, *, model: str, **request: Any) -> "Message":
    """The caller has checked `require_available`."""
    from anthropic import APIError
    from anthropic.types import Message

    url, timeout = settings.ANTHROPIC_BASE_URL, settings.MODEL_TIMEOUT
    if url in _resting_until:
        _resting_until[url] = time.monotonic() + timeout  # one turn finds out for all
    release_database()
    try:
        response = sdk().messages.create(model=model, max_tokens=4096, timeout=timeout, **request)
    except (APIError, ValueError) as error:
        if getattr(error, "status_code", None) not in REQUEST_FAULTS:
            _resting_until[url] = time.monotonic() + REST_SECONDS
        raise Unavailable(f"the call ended in {type(error).__name__}") from error
    _resting_until.pop(url, None)
    if not isinstance(response, Message) or not response.usage or response.content is None:
        raise Unavailable("the answer is not a message")
    record_usage(conversation, model, response.usage)
    if response.stop_reason not in FINISHED:
        raise Unavailable(f"it stopped with {response.stop_reason}")
    return response


def compose(conversation: Conversation, *, system: str, data: dict[str, Any]) -> str:
    """Text for staff, such as a brief. Nothing written here goes to a customer by itself."""
    require_available(conversation)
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


def _trim(node: Any) -> Any:
    """Drops what the API rejects or Claude does not need. Pydantic enforces the rest on the answer."""
    if not isinstance(node, dict):
        return node
    merged = node.get("anyOf", [{}])[0] | node
    kept = ("$ref", "type", "enum", "description", "required", "items")
    trimmed = {key: _trim(merged[key]) for key in kept if key in merged}
    for key in ("properties", "$defs"):
        if key in merged:
            trimmed[key] = {name: _trim(child) for name, child in merged[key].items()}
    return trimmed
