"""Code that runs before and after every tool call. Raising a `Refusal` vetoes the call."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string
from pydantic_core import to_json

from audit.models import Event
from audit.prepared import Prepared
from audit.trail import SAME_AS, Actor, record
from orders.errors import Refusal
from orders.writes import Quote
from support.tools.declaration import Tool

_READS = Prepared(
    lambda: (
        Event.objects.filter(name="tool.read", content_hash__gt="")
        .order_by("-id")
        .values_list("id", "content__body")
    )
)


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
        """A veto here cannot undo a write, so it hands the conversation to staff."""

    def refused(self, call: Call, refusal: Refusal) -> None:
        pass


class Audit(Hook):
    """Reads and refusals. A write's events commit with its action: see `support.actions.move`."""

    def after(self, call: Call, result: Any) -> None:
        if call.stage != "read":
            return
        # Each turn reads the customer's orders, and they are seldom other than last time.
        last = _READS.first(conversation=call.conversation, tool=call.tool.name)
        personal = {"result": result}
        if last and last[1] == to_json({"arguments": call.arguments, **personal}).decode():
            self._record("tool.read", call, None, **{SAME_AS: last[0]})
        else:
            self._record("tool.read", call, personal)

    def refused(self, call: Call, refusal: Refusal) -> None:
        refusal.recorded = True
        personal = {"error": refusal.as_data(), "text": refusal.message}
        self._record("tool.refused", call, personal, rule=refusal.code, category=refusal.category)

    def _record(self, name: str, call: Call, personal: dict[str, Any] | None, **facts: Any) -> None:
        record(
            name,
            actor=call.actor,
            conversation=call.conversation,
            customer=call.customer,
            order=getattr(call.arguments, "order", ""),
            tool=call.tool.name,
            personal=personal and {"arguments": call.arguments, **personal},
            **facts,
        )


def installed_hooks() -> list[Hook]:
    return [*(import_string(path)() for path in settings.HOOKS), Audit()]
