"""Code that runs before and after every tool call. Raising a `Refusal` vetoes the call."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from audit.trail import Actor, record
from orders.errors import Refusal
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
        """A veto here cannot undo a write, so it hands the conversation to staff."""

    def refused(self, call: Call, refusal: Refusal) -> None:
        pass


class Audit(Hook):
    """Reads and refusals. A write's events commit with its action: see `support.actions.move`."""

    def after(self, call: Call, result: Any) -> None:
        if call.stage == "read":
            self._record("tool.read", call, {"result": result})

    def refused(self, call: Call, refusal: Refusal) -> None:
        refusal.recorded = True
        personal = {"error": refusal.as_data(), "text": refusal.message}
        self._record("tool.refused", call, personal, rule=refusal.code, category=refusal.category)

    def _record(self, name: str, call: Call, personal: dict[str, Any], **facts: Any) -> None:
        record(
            name,
            actor=call.actor,
            conversation=call.conversation,
            customer=call.customer,
            order=getattr(call.arguments, "order", ""),
            tool=call.tool.name,
            personal={"arguments": call.arguments, **personal},
            **facts,
        )


def installed_hooks() -> list[Hook]:
    return [*(import_string(path)() for path in settings.HOOKS), Audit()]
