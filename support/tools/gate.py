"""Checks every tool call, and denies by default.

`read` runs a read. `prepare` judges a write and changes nothing; `support.tools.runner` performs
it later, after preparing it again.
"""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, cast
from uuid import UUID, uuid4

from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.models import ActorKind
from audit.trail.events import Actor
from orders.errors import Category, Refusal, list_problems, unsupported
from orders.port import get_store
from orders.writes import Quote, Terms, Write
from support.conversations.changes import note
from support.conversations.lease import Lease
from support.models import Control, Conversation, Mode, Policy
from support.tools.checks import check_result, malformed
from support.tools.declaration import TOOLS, Level, ReadTool, Scope, Tool, WriteTool
from support.tools.hooks import Call, installed_hooks
from support.tools.limits import Hold, address_key, find_hold

R = TypeVar("R")

RETRY_WAITS = (0.1, 0.3)
PARTIAL = "PARTIAL_DATA"
NEEDS_PROOF = ("SIGN_IN_REQUIRED", "FRESH_PROOF_REQUIRED")
SWITCHED_OFF = ("TOOL_DISABLED", "READ_ONLY")


@dataclass(frozen=True)
class Caller:
    conversation: Conversation
    actor: Actor
    policy: Policy
    tools: Collection[str]
    waive_window: bool = False
    days_waited: int = 0  # the return window is judged as of the day that they asked
    accepts_partial: bool = False
    heeds_flag: bool = False  # even as staff, who may otherwise act on a flagged order
    lease: Lease | None = None

    @property
    def is_staff(self) -> bool:
        return self.actor.kind is ActorKind.STAFF

    @property
    def scope(self) -> Scope:
        context = self.conversation.context
        terms = Terms(
            return_window_days=self.policy.return_window_days + self.days_waited,
            waive_window=self.waive_window,
            allow_flagged=self.is_staff and not self.heeds_flag,
        )
        customer = context.customer if context.verified or self.is_staff else ""
        return Scope(get_store(), customer, self.policy, terms)

    def call(
        self, stage: Literal["read", "quote", "perform"], tool: Tool[Any, Any], arguments: Any
    ) -> Call:
        customer = self.conversation.context.customer
        return Call(stage, tool, arguments, self.conversation.id, customer, self.actor)


@dataclass(frozen=True)
class Plan:
    """A write that the rules allow now. It has no authority yet."""

    tool: WriteTool[Any]
    write: Write
    quote: Quote
    policy: Policy
    hold: Hold | None
    needs_card: bool = False  # even if its level needs none
    id: UUID = field(default_factory=uuid4)

    @property
    def fingerprint(self) -> str:
        whole = f"{self.tool.name}{self.write.model_dump_json()}{self.quote.model_dump_json()}"
        return hashlib.sha256(whole.encode()).hexdigest()[:12]

    @property
    def address_key(self) -> str:
        return address_key(self.quote.address) if self.tool.refund_limits else ""


def read(caller: Caller, tool: ReadTool[Any, R], arguments: Any) -> R:
    with _admitted(caller, caller.call("read", tool, arguments)) as call:
        scope = caller.scope
        raw = _ask(caller, tool, lambda: tool.run(scope, call.arguments))
        result = check_result(tool, call, raw)
        for hook in installed_hooks():
            hook.after(call, result)
    return result


def read_named(caller: Caller, name: str, arguments: Any) -> Any:
    """Run the read tool that a model names. It may name anything, and is never given a write."""
    tool = TOOLS.get(name)
    if isinstance(tool, ReadTool):
        return read(caller, tool, arguments)
    refusal = _deny("TOOL_NOT_ALLOWED", _("I can't do that as part of this request."))
    personal = {"tool": name, "arguments": arguments, "error": refusal.as_data()}
    note("tool.refused", caller.conversation, caller.actor, rule=refusal.code, personal=personal)
    raise refusal


def prepare(caller: Caller, tool: WriteTool[Any], arguments: Any) -> Plan:
    with _admitted(caller, caller.call("quote", tool, arguments)) as call:
        scope = caller.scope
        quote = _ask(caller, tool, lambda: Quote.model_validate(tool.quote(scope, call.arguments)))
        for hook in installed_hooks():
            hook.after(call, quote)
        # Asked last, so that nobody fetches a code only to be refused by a rule.
        proved = caller.is_staff or caller.conversation.context.fresh
        if tool.wants_fresh_proof(caller.conversation) and not proved:
            raise _deny("FRESH_PROOF_REQUIRED", _("I need to check that it's you first."))
    write, policy = call.arguments, caller.policy
    hold = None if caller.is_staff else find_hold(caller.conversation, tool, write, quote, policy)
    return Plan(tool, write, quote, policy, hold)


def require_switched_on(caller: Caller, tool: Tool[Any, Any]) -> None:
    policy = caller.policy
    disabled = tool.name in policy.disabled_tools or policy.mode == Mode.OFF
    if not (store := get_store()).supports(tool.name):
        raise unsupported(store.page_for(tool.name))
    if disabled and not caller.is_staff:
        raise unsupported()
    if tool.level > Level.READ and policy.mode == Mode.READ_ONLY:
        raise _deny("READ_ONLY", _("I can't make changes at the moment."))


@contextmanager
def _admitted(caller: Caller, call: Call) -> Iterator[Call]:
    """The checks that every call shares, in order. Any refusal inside the block is recorded."""
    tool = call.tool
    try:
        if not caller.is_staff and caller.conversation.control != Control.AGENT:
            raise _deny("NOT_IN_CONTROL", _("A person has taken over this conversation."))
        if tool.name not in caller.tools:
            raise _deny("TOOL_NOT_ALLOWED", _("I can't do that as part of this request."))
        require_switched_on(caller, tool)
        if tool.needs_sign_in and not caller.scope.customer:
            raise _deny("SIGN_IN_REQUIRED", _("I need to know who you are first."))
        try:
            call = replace(call, arguments=tool.arguments.model_validate(call.arguments))
        except ValidationError as error:
            message = _("That doesn't look right (%(problem)s).")
            message %= {"problem": "; ".join(list_problems(error)[:3])}
            raise Refusal("INVALID_ARGUMENTS", message, Category.VALIDATION) from error
        for hook in installed_hooks():
            hook.before(call)
        yield call
    except Refusal as refusal:
        for hook in installed_hooks():
            hook.refused(call, refusal)
        raise


def _ask(caller: Caller, tool: Tool[Any, Any], question: Callable[[], R]) -> R:
    """Make a call, and try again after a transient error. Use it only for what changes nothing."""
    waits = list(RETRY_WAITS)
    while True:
        if caller.lease:
            caller.lease.extend(tool.timeout)
        try:
            with get_store().deadline(tool.timeout):
                return question()
        except ValidationError as error:
            raise malformed(error) from error
        except Refusal as refusal:
            if refusal.code == PARTIAL and caller.accepts_partial:
                return cast(R, refusal.details["result"])
            if not refusal.retryable or not waits:
                raise
        time.sleep(waits.pop(0))


def _deny(code: str, message: str) -> Refusal:
    return Refusal(code, message, Category.PERMISSION)
