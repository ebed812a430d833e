"""Refuses an oversized request before Django has spooled it to disk."""

import json
from fnmatch import fnmatch
from typing import Any

from config.importing import MAX_BYTES
from config.uploads.access import session_may_import
from orders.errors import Category, Refusal
from support.api.sockets import in_thread

KB = 1024
# The first pattern that matches a path sets its limit.
LIMITS = {"/api/*/photos/": 10_300 * KB, "/api/*": 64 * KB, "*": 2560 * KB}
UPLOAD_PATH = "/admin/uploads/upload/add/"


async def _limit_for(scope: Any) -> int:
    if (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH):
        cookie = b"; ".join(value for name, value in scope["headers"] if name == b"cookie")
        if await in_thread(session_may_import, cookie.decode("latin-1")):
            return MAX_BYTES + 64 * KB  # the form's other fields
    return next(size for pattern, size in LIMITS.items() if fnmatch(scope["path"], pattern))


def limit_bodies(app: Any) -> Any:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        limit = await _limit_for(scope)
        received = 0

        async def receive_within_limit() -> Any:
            nonlocal received
            event = await receive()
            received += len(event.get("body", b""))
            if received <= limit:
                return event
            message = f"The request is larger than the limit of {limit // KB} KB."
            body = json.dumps(Refusal("TOO_LARGE", message, Category.LIMIT).as_data()).encode()
            headers = [
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(body)),
            ]
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send({"type": "http.response.body", "body": body})
            return {"type": "http.disconnect"}

        await app(scope, receive_within_limit, send)

    return limited
