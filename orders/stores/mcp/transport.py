"""How the SDK is set up to reach a server, and what its errors mean."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address

import httpx2
from mcp import Client, ClientSession, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError
from pydantic import ValidationError

from orders.errors import Refusal
from orders.faults import anomaly, capped, unavailable

MAX_PAGES = 100
# Shorter than servers keep an idle connection: a write sent as one closes has an unknown outcome.
IDLE_SECONDS = 2
UNREADABLE = (types.PARSE_ERROR, types.INVALID_REQUEST)


class TokenRefused(httpx2.RequestError):
    """The SDK reports every HTTP status alike, but keeps a network error as the cause."""


@asynccontextmanager
async def open_session(url: str, token: str) -> AsyncIterator[ClientSession]:
    if httpx2.URL(url).scheme == "http" and not _is_private(httpx2.URL(url).host):
        raise ValueError("its URL needs https://, because its host is not on a private network.")
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=httpx2.Timeout(60),  # a backstop: each call has its own deadline
        limits=httpx2.Limits(keepalive_expiry=IDLE_SECONDS),
        event_hooks={"response": [_require_admitted]},
    ) as http:
        streams = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        # Results are held to our schemas, not to those that the server claims.
        async with Client(streams, cache=None, validate_tool_results=False) as client:
            yield client.session


async def list_tools(session: ClientSession) -> dict[str, types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor = None
    for _page in range(MAX_PAGES):
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        fresh = any(tool.name not in tools for tool in page.tools)
        tools |= {tool.name: tool for tool in page.tools}
        # An empty cursor is a cursor, though older servers end with one.
        if (cursor := page.next_cursor) is None or (cursor == "" and not fresh):
            return tools
    raise ValueError(f"it lists its tools on more than {MAX_PAGES} pages.")


def as_refusal(error: Exception) -> Refusal:
    """Always a fault: none of these says that a write did not happen."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error.__cause__, TokenRefused):
        return unavailable(f"it refused the token ({error.__cause__}).")
    if isinstance(error, TimeoutError):
        return unavailable("it did not answer in time.")
    garbled = isinstance(error, MCPError) and error.code in UNREADABLE
    if isinstance(error, ValidationError) or (
        garbled and not isinstance(error, SessionNotFoundError)
    ):
        return anomaly("schema", "The shop's server sent something that is not an MCP answer.")
    return unavailable(capped(str(error) or type(error).__name__))


def _is_private(host: str) -> bool:
    """Over plain HTTP, anyone on the way could read the token and the customers' data."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".internal", ".local", ".localhost", ".svc"))


async def _require_admitted(response: httpx2.Response) -> None:
    if response.status_code in (401, 403):
        raise TokenRefused(f"HTTP {response.status_code}")
