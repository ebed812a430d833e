"""Stands where the Claude API would be, underneath the product's own SDK."""

import json
from contextlib import contextmanager
from unittest.mock import patch

import httpx2
from django.conf import settings

CHARACTERS_PER_TOKEN = 4


@contextmanager
def answered_by(ask):
    """`ask(role, request)` answers each request that the product makes. None leaves the process."""

    async def handle(_transport, sent):
        request = json.loads(await sent.aread())
        is_check = not request.get("tools") and request["model"] == settings.FAST_MODEL
        answer = ask("check" if is_check else "agent", request)
        return httpx2.Response(200, json=answer.get("message") or as_message(request, answer))

    with patch.object(httpx2.AsyncHTTPTransport, "handle_async_request", handle):
        yield


def as_message(request, answer):
    turn = len(request["messages"])
    content = [{"type": "text", "text": answer["text"]}] if answer["text"] else []
    content += [
        {"type": "tool_use", "id": f"toolu_{turn}_{n}", **call}
        for n, call in enumerate(answer["calls"])
    ]
    return {
        "id": f"msg_{turn}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": "tool_use" if answer["calls"] else "end_turn",
        "stop_sequence": None,
        "usage": estimate_usage(request, content),
    }


def estimate_usage(request, content):
    """From length alone. It takes the cache to be warm, and the model not to think."""
    system = request.get("system", [])
    blocks = [
        *request.get("tools", []),
        *([{"text": system}] if isinstance(system, str) else system),
    ]
    marks = [n for n, block in enumerate(blocks, 1) if "cache_control" in block]
    cached = max(marks, default=len(blocks) if "cache_control" in request else 0)
    return {
        "cache_read_input_tokens": _tokens(blocks[:cached]),
        "input_tokens": _tokens([*blocks[cached:], *request["messages"]]),
        "output_tokens": _tokens(content),
    }


def _tokens(parts):
    return sum(len(json.dumps(part, ensure_ascii=False)) for part in parts) // CHARACTERS_PER_TOKEN
