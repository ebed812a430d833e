"""Code that runs before and after every tool call. Raising a `Refusal` vetoes the call."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string
from pydantic_core import to_json

from audit.models import Event
from audit.trail.events import SAME_AS, Actor, record
from orders.errors import Refusal
from orders.models import Order as StoredOrder
from orders.records import Order
from orders.writes import Quote
from support.tools.declaration import Tool


@dataclass(frozen=True)
class Call:
    """A write is called twice: to quote it for a card, and to perform it."""

    stage: Literal["read", "quote", "perform"]
    tool: Tool[Any, Any]
    arguments: Any  # the tool's argument record, or what was passed if that is not valid
    conversation: UUID
    customer: str
    actor: Actor
    quote: Quote | None = None


class Hook:
    def before(self, call: Call) -> None:
        pass

    def after(self, call: Call, result: Any) -> None:
        """Run after a call.

        A veto here cannot undo a write, so it hands the conversation to staff.
        """

    def refused(self, call: Call, refusal: Refusal) -> None:
        pass


class Audit(Hook):
    """Reads and refusals. A write's events commit with its action: see `support.tools.actions.move`."""

    def after(self, call: Call, result: Any) -> None:
        if call.stage != "read":
            return
        # Each turn reads the customer's orders, and they are seldom other than last time.
        last = _last_read(call, call.tool.name)
        personal = {"result": result}
        order = result.number if isinstance(result, Order) else _real_order(call)
        if last and last[1] == to_json({"arguments": call.arguments, **personal}).decode():
            self._record("tool.read", call, None, order=order, **{SAME_AS: last[0]})
        else:
            self._record("tool.read", call, personal, order=order)

    def refused(self, call: Call, refusal: Refusal) -> None:
        refusal.recorded = True
        personal = {"error": refusal.as_data(), "text": refusal.message}
        facts = {"order": _real_order(call), "rule": refusal.code, "category": refusal.category}
        self._record("tool.refused", call, personal, **facts)

    def _record(self, name: str, call: Call, personal: dict[str, Any] | None, **facts: Any) -> None:
        record(
            name,
            actor=call.actor,
            conversation=call.conversation,
            customer=call.customer,
            tool=call.tool.name,
            personal=personal and {"arguments": call.arguments, **personal},
            **facts,
        )


def _last_read(call: Call, tool: str) -> tuple[int, str | None] | None:
    """The id and content of the conversation's latest read with that tool."""
    reads = Event.objects.filter(
        conversation=call.conversation, name="tool.read", tool=tool, content_hash__gt=""
    )
    return reads.values_list("id", "content__body").last()


def _real_order(call: Call) -> str:
    """The order that it names, if a store is known to have it.

    The trail keeps this for good, and what a customer gives as an order number can be anything.
    """
    if not (number := getattr(call.arguments, "order", "")):
        return ""
    earlier = Event.objects.filter(customer=call.customer, order=number)
    if (
        StoredOrder.objects.filter(pk=number).exists()
        or earlier.exclude(name="tool.refused").exists()
    ):
        return str(number)
    listed = _last_read(call, "list_orders")
    orders = json.loads(listed[1])["result"] if listed and listed[1] else []
    return str(number) if any(order["number"] == number for order in orders) else ""


def installed_hooks() -> list[Hook]:
    return [*(import_string(path)() for path in settings.HOOKS), Audit()]
