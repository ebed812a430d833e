"""Refuses a request that is too large, or in no real charset, before Django starts to read it."""

import codecs
import json
from fnmatch import fnmatch
from typing import Any

import webencodings
from django.utils.http import parse_header_parameters

from config.http.error_pages import write_error_page
from orders.errors import Category, Refusal
from support.channels.chat.sockets import in_thread
from support.uploads.access import session_may_import
from support.uploads.files import MAX_BYTES

KB = 1024
# The first pattern that matches a path sets its limit.
LIMITS = {"/api/*/photos/": 10_300 * KB, "/api/*": 64 * KB, "*": 2560 * KB}
UPLOAD_PATH = "/admin/uploads/upload/add/"


async def _limit_for(scope: Any) -> int:
    if (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH):
        cookie = _header(scope, b"cookie", "; ")
        if await in_thread(session_may_import, cookie):
            return MAX_BYTES + 64 * KB  # the form's other fields
    return next(size for pattern, size in LIMITS.items() if fnmatch(scope["path"], pattern))


def limit_bodies(app: Any) -> Any:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        if not _is_readable(_header(scope, b"content-type", ",")):
            message = "The Content-Type header names no usable charset. Send UTF-8."
            refusal = Refusal("UNSUPPORTED_MEDIA_TYPE", message, Category.VALIDATION)
            await _refuse(scope, send, 415, refusal)
            return
        limit = await _limit_for(scope)
        received = 0

        async def receive_within_limit() -> Any:
            nonlocal received
            event = await receive()
            received += len(event.get("body", b""))
            if received <= limit:
                return event
            message = f"The request is larger than the limit of {limit // KB} KB."
            await _refuse(scope, send, 413, Refusal("TOO_LARGE", message, Category.LIMIT))
            return {"type": "http.disconnect"}

        await app(scope, receive_within_limit, send)

    return limited


def _header(scope: Any, wanted: bytes, between: str) -> str:
    values = (value.decode("latin-1") for name, value in scope["headers"] if name == wanted)
    return between.join(values)


def _is_readable(content_type: str) -> bool:
    """Django decodes with any codec that is named. Some fail, and UTF-7 makes lone surrogates."""
    try:
        charset = parse_header_parameters(content_type)[1].get("charset") or "utf-8"
    except (LookupError, ValueError):
        return False
    try:
        codec = codecs.lookup(charset).name
    except LookupError:
        return True  # it ignores a name that it does not know
    return bool(webencodings.lookup(charset) or webencodings.lookup(codec))


async def _refuse(scope: Any, send: Any, status: int, refusal: Refusal) -> None:
    kind, body = b"application/json", json.dumps(refusal.as_data()).encode()
    if "text/html" in _header(scope, b"accept", ",") and not scope["path"].startswith("/api/"):
        came_from = _header(scope, b"referer", "")
        page = write_error_page(status, refusal.message, path=scope["path"], came_from=came_from)
        kind, body = b"text/html; charset=utf-8", page.encode()
    headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
