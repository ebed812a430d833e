"""The `Store` that lives on a shop's own MCP servers. docs/mcp.md describes the contract."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import Any, TypeVar, cast

from django.conf import settings
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from audit.monitoring.checks import Finding, Verdict
from orders.deadlines import DEFAULT_SECONDS, seconds_left, within
from orders.errors import Refusal, unsupported
from orders.faults import anomaly, partial_data
from orders.order_list import Listing, name_of, sound_orders
from orders.order_numbers import OrderName
from orders.quotes import quote_write
from orders.records import Cart, Coupon, Customer, Order, Product
from orders.stores.mcp import contract
from orders.stores.mcp.answers import content_of, read_answer, read_orders_singly
from orders.stores.mcp.connection import Connection, connection_to
from orders.stores.mcp.contract import FIND_RECEIPT, OPERATIONS, Answer, Operation
from orders.writes import Quote, Receipt, Terms, Write

R = TypeVar("R")

# The agent's tools that have another name in the contract.
RENAMED = {"get_account": "get_customer", "get_product_detail": "get_product"}
MOST_ORDERS = 1000  # that the contract lets one call ask for


def server_for(area: str) -> Connection:
    if area not in settings.MCP_SERVERS:
        raise unsupported()
    return connection_to(*settings.MCP_SERVERS[area])


class McpStore:
    def supports(self, tool: str) -> bool:
        """Never calls out. A server that has not been heard from is given the benefit of the doubt,
        so that an outage ends as a failure and is not passed off as a missing feature.
        """
        operation = OPERATIONS.get(RENAMED.get(tool, tool))
        for area, name in _tools_behind(operation) if operation else ():
            listed = server_for(area).listed if area in settings.MCP_SERVERS else {}
            if listed is not None and name not in listed:
                return False
        return True

    def snippet(self, script_url: str) -> None:
        return None

    def page_for(self, tool: str) -> str:
        return ""

    def deadline(self, seconds: float) -> AbstractContextManager[None]:
        return within(seconds)

    def get_customer(self, customer: str) -> Customer:
        return self._ask(contract.GET_CUSTOMER, customer=customer)

    def find_customer(self, email: str) -> Customer | None:
        found = self._ask(contract.FIND_CUSTOMER, email=email)
        # Whoever reads that mailbox is about to become this customer.
        if found and found.email.casefold() != email.strip().casefold():
            raise anomaly("another_owner", "find_customer found someone with another address.")
        return found

    def list_orders(self, customer: str, limit: int) -> Listing:
        return [*self._ask(contract.LIST_ORDERS, customer=customer, limit=limit)[:limit]]

    def list_order_numbers(self, customer: str) -> list[OrderName]:
        """The contract has no lighter way to ask."""
        sources = _PartialSources()
        orders = sources.list_orders(customer, MOST_ORDERS)
        if any(order.customer != customer for order in sound_orders(orders)):
            raise anomaly("another_owner", "list_orders gave another customer's order.")
        names = [name_of(order) for order in orders]
        if sources.partial:
            raise partial_data("list_orders", names)
        return names

    def get_order(self, customer: str, number: str) -> Order:
        return self._ask(contract.GET_ORDER, customer=customer, number=number)

    def get_product(self, product: str) -> Product:
        return self._ask(contract.GET_PRODUCT, product=product)

    def products_with(self, skus: Iterable[str]) -> list[Product]:
        return self._ask(contract.PRODUCTS_WITH, skus=list(skus))

    def may_name_product(self, text: str) -> bool:
        return True  # only the server knows

    def search_products(self, query: str, max_price: Decimal | None, limit: int) -> list[Product]:
        found = self._ask(contract.SEARCH_PRODUCTS, query=query, max_price=max_price, limit=limit)
        return found[:limit]

    def get_cart(self, customer: str) -> Cart:
        return self._ask(contract.GET_CART, customer=customer)

    def find_coupon(self, customer: str, code: str) -> Coupon | None:
        return self._ask(contract.FIND_COUPON, customer=customer, code=code)

    def quote(self, customer: str, write: Write, terms: Terms) -> Quote:
        operation, sources = contract.operation_for(write), _PartialSources()
        _require_listed(operation)  # so that nobody confirms what cannot be performed
        quote = quote_write(sources, customer, write, terms)
        if sources.partial:
            raise partial_data(operation.name, quote)
        return quote

    def perform(self, customer: str, write: Write, terms: Terms, quote: Quote, key: str) -> Receipt:
        operation = contract.operation_for(write)
        effect = quote.model_dump(exclude={"earlier"})  # the server has its own books
        return self._ask(
            operation, customer=customer, write=write, terms=terms, quote=effect, key=key
        )

    def find_receipt(self, key: str) -> Receipt | None:
        """A key does not say which server has it, so each is asked, with a share of the time."""
        servers = list(dict.fromkeys(map(server_for, settings.MCP_SERVERS)))
        failure, share = None, seconds_left() / max(len(servers), 1)
        for server in servers:
            try:
                with self.deadline(share):
                    listed = FIND_RECEIPT.name in server.list_tools(seconds_left())
                    if listed and (receipt := self._call(server, FIND_RECEIPT, {"key": key})):
                        return receipt
            except Refusal as refusal:
                failure = refusal
            except ValidationError:  # no gate stands between this call and its callers
                failure = anomaly("schema", "The answer of find_receipt does not fit the contract.")
        if failure:
            raise failure
        return None

    def diagnose(self) -> Iterator[Finding]:
        for area in settings.MCP_SERVERS:
            tools = server_for(area).list_tools(DEFAULT_SECONDS)
            yield Finding(Verdict.OK, f"The MCP server for {area} lists {len(tools)} tools.")
        # `find_receipt` belongs to no area. Where it is missing, that area's writes are.
        names = OPERATIONS.keys() - {FIND_RECEIPT.name}
        if missing := sorted(name for name in names if not self.supports(name)):
            yield Finding(Verdict.NOTE, f"The agent has to do without: {', '.join(missing)}.")

    def _ask(self, operation: Operation[R], **arguments: Any) -> R:
        _require_listed(operation)
        return self._call(server_for(operation.area), operation, arguments)

    def _call(self, server: Connection, operation: Operation[R], arguments: dict[str, Any]) -> R:
        reply = server.call(operation.name, to_jsonable_python(arguments), seconds_left())
        content = content_of(reply, arguments)
        try:
            answer = read_answer(operation, content, arguments.get("key"))
        except ValidationError:
            if operation.name != contract.LIST_ORDERS.name:
                raise
            answer = cast(Answer[R], read_orders_singly(content, arguments["customer"]))
        if answer.partial:
            self._on_partial(operation.name, answer.result)
        return answer.result

    def _on_partial(self, tool: str, result: object) -> None:
        raise partial_data(tool, result)


class _PartialSources(McpStore):
    """Lets a result be made from partial records, so that it is the result that is marked partial."""

    partial = False

    def _on_partial(self, tool: str, result: object) -> None:
        self.partial = True


def _tools_behind(operation: Operation[Any]) -> list[tuple[str, str]]:
    """Each with its area. A write that could not be looked up afterwards is not offered."""
    tools = [(each.area, each.name) for each in (operation, *operation.needs)]
    if operation in contract.WRITES:
        tools.append((operation.area, FIND_RECEIPT.name))
    return tools


def _require_listed(operation: Operation[Any]) -> None:
    for area, name in _tools_behind(operation):
        if name not in server_for(area).list_tools(seconds_left()):
            raise unsupported()
