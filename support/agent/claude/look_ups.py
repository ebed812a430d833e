"""Runs Claude's read tools through the gate, and remembers what they showed it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from orders.records import Order, Product
from support.agent.claude.records import Data, page_of, show
from support.agent.claude.tools import ON_SCREEN
from support.agent.order_history import if_readable
from support.agent.turn import Turn
from support.conversations.live import show_progress
from support.tools import gate, reads
from support.tools.remote import RemoteData


@dataclass
class LookUps:
    turn: Turn
    names: list[str]  # of the tools that Claude may call
    orders: set[str] = field(default_factory=set)
    found: dict[str, Product] = field(default_factory=dict)
    read_strangers: bool = False  # it was shown a review or a remote system's text

    def __post_init__(self) -> None:
        self.turn.tools = [*self.names, *ON_SCREEN]

    def run(self, name: str, given: Mapping[str, Any]) -> Data:
        arguments = {key: value for key, value in given.items() if key != "result_page"}
        if name == reads.search_help.name:
            arguments = {"query": arguments.get("query")}
        show_progress(self.turn.conversation.id, _progress(name))
        result = gate.read_named(self.turn.caller, name, arguments)
        for record in result if isinstance(result, list) else [result]:
            if isinstance(record, Order):
                self.orders.add(record.number)
            elif isinstance(record, Product):
                # A search's record has only the variants within the customer's limits.
                self.found.setdefault(record.id, record)
        has_reviews = isinstance(result, Product) and bool(result.reviews)
        self.read_strangers |= has_reviews or isinstance(result, RemoteData)
        page = given.get("result_page")
        shown = show(result, self.turn.policy, reviews=True)
        return page_of(shown, page if isinstance(page, int) else 1)

    def products(self, turn: Turn, ids: Sequence[str]) -> list[Product]:
        """Return those of these products that exist."""

        def read(product: str) -> Product | None:
            return if_readable(lambda: turn.read(reads.get_product_detail, product=product))

        return [product for each in ids if (product := self.found.get(each) or read(each))]


def _progress(tool: str) -> str:
    if tool in (reads.search_products.name, reads.get_product_detail.name):
        return _("Looking at our products…")
    if tool in (reads.get_order.name, reads.list_order_numbers.name):
        return _("Checking your order…")
    return _("Looking that up…")
