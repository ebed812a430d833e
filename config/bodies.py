"""Refuses an oversized request before Django has spooled it to disk."""

import json
from fnmatch import fnmatch
from typing import Any

from orders.errors import Category, Refusal

KB = 1024
# The first pattern that matches a path sets its limit.
LIMITS = {"/api/*/photos/": 10_300 * KB, "/api/*": 64 * KB, "*": 2560 * KB}


def limit_bodies(app: Any) -> Any:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        limit = next(size for pattern, size in LIMITS.items() if fnmatch(scope["path"], pattern))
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
