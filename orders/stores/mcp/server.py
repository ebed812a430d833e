"""The reference server: the built-in store, under the contract in `orders.stores.mcp.contract`."""

import json
import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from anyio import to_thread
from django.db import connection
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.types import ASGIApp

from audit.trail.events import SYSTEM, record
from orders.errors import Category, Refusal, list_problems
from orders.models import Order
from orders.stores.builtin.store import BuiltinStore
from orders.stores.mcp.contract import OPERATIONS, WRITES, Operation, QuotedWrite
from orders.writes import Receipt

R = TypeVar("R")

log = logging.getLogger(__name__)

PATH = "/mcp"
MAX_SECONDS = 30


def build_app() -> ASGIApp:
    """It authenticates nobody. What wraps it must, and must put the account's name in `user`."""

    async def on_list_tools(*_request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(list_tools().values()))

    async def on_call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        assert context.request is not None
        account = context.request.user
        if call.name not in OPERATIONS:
            raise MCPError(types.INVALID_PARAMS, "There is no such tool.")
        content = await in_thread(lambda: answer(call.name, call.arguments or {}, account))
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(content))],
            # It has to fit the output schema, which an error does not.
            structured_content=None if "error" in content else content,
            is_error="error" in content,
        )

    server = Server(
        "Counterhand",
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
        # Otherwise the SDK lists every tool for each call, to look for arguments sent as headers.
        get_tool_input_schema=lambda _name: None,
    )
    return server.streamable_http_app(
        streamable_http_path=PATH,
        json_response=True,
        stateless_http=True,
        # Checking Host would refuse a reverse proxy. What wraps this checks Origin.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )


@cache
def list_tools() -> dict[str, types.Tool]:
    return {
        name: types.Tool(
            name=name,
            description=operation.about,
            input_schema=operation.arguments.model_json_schema(),
            output_schema=operation.answer.model_json_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=operation not in WRITES, idempotent_hint=True
            ),
        )
        for name, operation in OPERATIONS.items()
    }


def answer(name: str, arguments: dict[str, Any], account: str) -> dict[str, Any]:
    """A call's result or its error, as JSON."""
    try:
        return _run(OPERATIONS[name], arguments, account)
    except Refusal as refusal:
        return {"error": refusal.as_data()}
    except Exception:
        log.exception("%s failed", name)
        # Transient, because any other category would promise that nothing was changed.
        crash = Refusal("INTERNAL_ERROR", "See the server's log.", Category.TRANSIENT)
        return {"error": crash.as_data()}


async def in_thread(work: Callable[[], R]) -> R:
    def run() -> R:
        try:
            return work()
        finally:
            if connection.vendor != "sqlite":
                connection.close()  # back to the pool

    return await to_thread.run_sync(run)


def _run(operation: Operation[Any], arguments: dict[str, Any], account: str) -> dict[str, Any]:
    try:
        asked = operation.arguments.model_validate(arguments)
    except ValidationError as error:
        problems = "; ".join(list_problems(error)[:5])
        raise Refusal("INVALID_ARGUMENTS", problems, Category.VALIDATION) from error
    store = BuiltinStore()
    with store.deadline(MAX_SECONDS):
        if isinstance(asked, QuotedWrite):
            result = _perform(store, operation.name, asked, account)
        else:
            result = getattr(store, operation.name)(**dict(asked))
    echo = asked.model_dump(include={"key"})
    return operation.answer(result=result, complete=True, **echo).model_dump(mode="json")


def _perform(store: BuiltinStore, tool: str, asked: QuotedWrite[Any], account: str) -> Receipt:
    """The store quotes again under its lock, so the caller's quote is compared and never believed.

    Its terms decide only the return window and who may touch a flagged order. The trail keeps them.
    """
    store.get_customer(asked.customer)
    # The trail keeps it for good, and a number that is no order's may be anything that was typed.
    named = Order.objects.filter(pk=getattr(asked.write, "order", ""))
    record(
        "mcp.write_requested",
        actor=SYSTEM,
        customer=asked.customer,
        order=named.values_list("pk", flat=True).first() or "",
        tool=tool,
        summary=account,
        key=asked.key,
        amount=asked.quote.amount,
        terms=asked.terms.model_dump(mode="json"),
    )
    return store.perform(asked.customer, asked.write, asked.terms, asked.quote, asked.key)
