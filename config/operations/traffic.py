"""Counts and logs this process's requests and sockets, by route: a path may hold a name or a token."""

import logging
import time
from typing import Any

from django.urls import Resolver404, resolve
from prometheus_client import Counter, Gauge, Histogram

log = logging.getLogger("config.operating.traffic")  # the name that log filters were given

PROBES = ("/healthz", "/livez", "/metrics")
REQUESTS = Counter("counterhand_http_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("counterhand_http_seconds", "Time until an answer begins.", ["route"])
SOCKETS = Gauge("counterhand_sockets", "Open WebSockets.")


def watch_requests(app: Any) -> Any:
    async def watched(scope: Any, receive: Any, send: Any) -> None:
        began = time.monotonic()
        if scope["path"] in PROBES:  # they call a process by its own address, not the public name
            others = [header for header in scope["headers"] if header[0] != b"host"]
            scope = scope | {"headers": [(b"host", b"localhost"), *others]}

        async def send_and_count(event: Any) -> None:
            if event["type"] == "http.response.start":
                _count(scope, event["status"], time.monotonic() - began)
            await send(event)

        await app(scope, receive, send_and_count)

    return watched


def watch_sockets(app: Any) -> Any:
    async def watched(scope: Any, receive: Any, send: Any) -> None:
        with SOCKETS.track_inprogress():
            await app(scope, receive, send)

    return watched


def _count(scope: Any, status: int, seconds: float) -> None:
    try:
        route = "/" + resolve(scope["path"]).route
    except Resolver404:
        route = "other"
    REQUESTS.labels(route, status).inc()
    SECONDS.labels(route).observe(seconds)
    facts = {
        "method": scope["method"],
        "route": route,
        "status": status,
        "ms": round(seconds * 1000),
    }
    log.info("%s %s %s", scope["method"], route, status, extra={"facts": facts})
