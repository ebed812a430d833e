"""Declares tools. The gate, the model's schema and the reference docs derive from a declaration."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar, get_type_hints

from django_stubs_ext import StrOrPromise
from pydantic import TypeAdapter

from orders.port import Store
from orders.records import Record
from orders.writes import Quote, Receipt, Terms, Write
from support.models import Consent, Conversation, Policy

A = TypeVar("A", bound=Record)
R = TypeVar("R")
W = TypeVar("W", bound=Write)


class Level(IntEnum):
    READ = 0
    REVERSIBLE = 1
    BUSINESS = 2
    MONEY = 3


class Risk(StrEnum):
    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


@dataclass(frozen=True)
class Scope:
    """All that a tool can reach. The customer comes from the conversation, never from arguments."""

    store: Store
    customer: str
    policy: Policy
    terms: Terms


TOOLS: dict[str, "Tool[Any, Any]"] = {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool(Generic[A, R]):
    name: str
    use: str
    avoid: str
    arguments: type[A]
    result: type[R]
    level: Level = Level.READ
    idempotent: bool = True
    needs_sign_in: bool = True
    needs_fresh_proof: bool = False
    timeout: float = 10

    def __post_init__(self) -> None:
        TOOLS[self.name] = self

    @property
    def risk(self) -> Risk:
        return list(Risk)[self.level]

    @property
    def reversible(self) -> bool:
        return self.level <= Level.REVERSIBLE

    @property
    def needs_confirmation(self) -> bool:
        return self.level >= Level.BUSINESS

    def consents(self, conversation: Conversation) -> list[Consent]:
        """The kinds of consent that are enough. Each level drops the weakest, as does degraded mode."""
        dropped = min(self.level - 1 + bool(conversation.degraded), 2)
        return [Consent.REQUEST, Consent.TYPED, Consent.BUTTON][dropped:]

    def wants_fresh_proof(self, conversation: Conversation) -> bool:
        return self.needs_fresh_proof or (
            bool(conversation.degraded) and self.level is Level.BUSINESS
        )

    @cached_property
    def result_type(self) -> TypeAdapter[R]:
        return TypeAdapter(self.result)


Tools = list[Tool[Any, Any]]


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadTool(Tool[A, R]):
    run: Callable[[Scope, A], R]


def _quote_in_store(scope: Scope, write: Write) -> Quote:
    return scope.store.quote(scope.customer, write, scope.terms)


def _perform_in_store(scope: Scope, write: Write, quote: Quote, key: str) -> Receipt:
    return scope.store.perform(scope.customer, write, scope.terms, quote, key)


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteTool(Tool[W, Receipt]):
    """`title` and `done` are templates over the names in `support.tools.cards.names_for`."""

    title: StrOrPromise
    done: StrOrPromise
    title_without_money: StrOrPromise = ""  # for when none would move, if `title` names an amount
    result: type[Receipt] = Receipt
    refund_limits: bool = False
    undo: Callable[[W, Quote], tuple[str, Write]] | None = None
    quote: Callable[[Scope, W], Quote] = _quote_in_store
    perform: Callable[[Scope, W, Quote, str], Receipt] = _perform_in_store


def read_tool(**declaration: Any) -> Callable[[Callable[[Scope, A], R]], ReadTool[A, R]]:
    """Declares a function as a read tool. Its annotations are the argument and result types."""

    def declare(run: Callable[[Scope, A], R]) -> ReadTool[A, R]:
        _scope, arguments, result = get_type_hints(run).values()
        return ReadTool(
            name=run.__name__, arguments=arguments, result=result, run=run, **declaration
        )

    return declare


def write_tool_named(name: str) -> WriteTool[Any]:
    tool = TOOLS[name]
    assert isinstance(tool, WriteTool)
    return tool
