"""A blocking door to one MCP server. The SDK is async, so its sessions live on a background loop."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from orders.deadlines import call_soon, finish
from orders.faults import unavailable

if TYPE_CHECKING:
    from mcp import ClientSession
    from mcp.types import CallToolResult, Tool

R = TypeVar("R")

OPEN_SECONDS = CLOSE_SECONDS = 10
SESSION_SECONDS = 300  # then a new session lists the tools again

_connections: dict[tuple[str, str], "Connection"] = {}


def connection_to(url: str, token: str) -> "Connection":
    """One for the whole process. Nothing is sent until it is used."""
    return _connections.setdefault((url, token), Connection(url, token))


@dataclass
class _Session:
    opened: "asyncio.Future[ClientSession | Exception]" = field(default_factory=asyncio.Future)
    retired: asyncio.Event = field(default_factory=asyncio.Event)
    calls: set[asyncio.Task[Any]] = field(default_factory=set)
    tools: dict[str, "Tool"] = field(default_factory=dict)


class Connection:
    """Methods raise `Refusal`, return within `seconds`, and send a call at most once."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token
        self._session: _Session | None = None
        self._keepers: set[asyncio.Task[None]] = set()  # the loop holds its tasks only weakly
        self._listing: tuple[float, dict[str, Tool]] | None = None

    @property
    def listed(self) -> dict[str, "Tool"] | None:
        """The tools that it listed lately, if it did. This never calls out."""
        listing = self._listing
        return listing[1] if listing and time.monotonic() < listing[0] else None

    def list_tools(self, seconds: float) -> dict[str, "Tool"]:
        if (listed := self.listed) is not None:
            return listed
        return self._run(lambda _client, session: asyncio.sleep(0, session.tools), seconds)

    def call(self, name: str, arguments: dict[str, Any], seconds: float) -> "CallToolResult":
        # On the session, because the SDK's `Client.call_tool` sends some calls again.
        return self._run(lambda client, _session: client.call_tool(name, arguments), seconds)

    def close(self) -> None:
        """Lets the calls under way finish. The next one connects again."""
        if session := self._session:
            call_soon(session.retired.set)

    def _run(self, work: Callable[["ClientSession", _Session], Awaitable[R]], seconds: float) -> R:
        from orders.stores.mcp import transport  # the SDK is slow to import, so only its users pay

        if seconds <= 0:
            raise unavailable("the time ran out before it was asked.")
        try:
            return finish(self._in_session(work), seconds)
        except Exception as error:
            raise transport.as_refusal(error) from error

    async def _in_session(self, work: Callable[["ClientSession", _Session], Awaitable[R]]) -> R:
        if self._session is None or self._session.retired.is_set():
            self._session = _Session()
            keeper = asyncio.create_task(self._keep(self._session))
            self._keepers.add(keeper)
            keeper.add_done_callback(self._keepers.discard)
        session, call = self._session, asyncio.current_task()
        assert call is not None
        session.calls.add(call)
        try:
            client = await asyncio.shield(session.opened)  # other calls wait for it too
            if isinstance(client, Exception):
                raise client
            return await work(client, session)
        except (Exception, asyncio.CancelledError):
            # The server may have restarted and forgotten the session. And with an older server,
            # only closing the session hangs up on a request that ran out of time.
            session.retired.set()
            raise
        finally:
            session.calls.discard(call)

    async def _keep(self, session: _Session) -> None:
        """The SDK needs one task to both open and close a session."""
        from orders.stores.mcp import transport

        try:
            async with (
                asyncio.timeout(OPEN_SECONDS) as limit,
                transport.open_session(self._url, self._token) as client,
            ):
                session.tools = await transport.list_tools(client)
                limit.reschedule(None)
                self._listing = (time.monotonic() + SESSION_SECONDS, session.tools)
                session.opened.set_result(client)
                with suppress(TimeoutError):
                    await asyncio.wait_for(session.retired.wait(), SESSION_SECONDS)
                session.retired.set()
                if session.calls:  # one call's failure must not cut off another's write
                    await asyncio.wait(session.calls)
                limit.reschedule(asyncio.get_running_loop().time() + CLOSE_SECONDS)
        except Exception as error:
            if not session.opened.done():
                session.opened.set_result(error)
        finally:
            session.retired.set()
