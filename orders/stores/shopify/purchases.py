"""Fetches a customer and their orders. Orders are reached only through their owner."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.utils.translation import gettext as _
from pydantic import Field, ValidationError

from orders import records
from orders.deadlines import DEFAULT_SECONDS, within
from orders.errors import Refusal, order_not_found
from orders.faults import anomaly, false_empty
from orders.order_list import Listing, WithheldOrder
from orders.order_numbers import OrderName
from orders.rules.consistency import same_number
from orders.stores.shopify import shapes
from orders.stores.shopify.api import ask, ask_tolerating
from orders.stores.shopify.installation import ALL_ORDERS, VISIBLE_DAYS, read_installation
from orders.stores.shopify.portions import Portion, split_lines
from orders.stores.shopify.records import read_customer, read_order
from orders.stores.shopify.shapes import OfCustomer, OfOrder, gid

N = TypeVar("N")

PAGE = 20  # more would near Shopify's limit on the cost of one query
# No amount depends on these, so an order that lacks them is partial and not useless.
DESCRIPTIVE = ("shippingAddress", "product", "variant", "paymentDetails")


class History(shapes.Shape, Generic[N]):
    number_of_orders: str = Field(pattern=r"^\d{1,18}$")
    orders: shapes.Page[N]


class Owned(shapes.OrderName):
    customer: shapes.Node


@dataclass(frozen=True)
class Purchase:
    """An order as Shopify has it, and as a record."""

    theirs: shapes.Order
    partial: bool

    @cached_property
    def portions(self) -> dict[int, Portion]:
        return {portion.id: portion for portion in split_lines(self.theirs)}

    @cached_property
    def order(self) -> records.Order:
        return read_order(self.theirs, list(self.portions.values()))


def get_customer(customer: str) -> records.Customer:
    if found := _customer_by(id=_customer_id(customer)):
        return found
    raise _no_account()


def find_customer(email: str) -> records.Customer | None:
    found = _customer_by(emailAddress=email.strip().lower())
    # Whoever reads that mailbox is about to become this customer.
    if found and found.email.casefold() != email.strip().casefold():
        raise anomaly("another_owner", "Shopify found a customer with another e-mail address.")
    return found


@within(DEFAULT_SECONDS)
def list_orders(customer: str, limit: int) -> tuple[Listing, bool]:
    """The flag says that some of the data is partial."""
    found: Listing = []
    any_partial = False
    pages = _pages("RecentOrders", History[dict[str, Any]], customer, first=min(limit, PAGE))
    for history, partial in pages:
        for sent in map(json.dumps, history.orders.nodes[: limit - len(found)]):
            try:
                order = shapes.Order.model_validate_json(sent, strict=True)
                purchase = (
                    _fetch_whole(order.id) if order.is_cut_short else Purchase(order, partial)
                )
                found.append(purchase.order)
                any_partial |= purchase.partial
            except ValidationError as error:
                found.append(_withhold(sent, customer, error))
        if len(found) == limit:
            break
    if not found and _has_hidden_orders(history, seen=0):
        raise _too_old(_("I can only see orders from the last %(days)s days, and yours are older."))
    return found, any_partial


def _withhold(sent: str, customer: str, error: ValidationError) -> WithheldOrder:
    name = Owned.model_validate_json(sent, strict=True)
    if name.customer.short_id != customer:
        raise error
    return WithheldOrder(number=name.name.lstrip("#"), aliases=tuple(name.aliases), error=error)


@within(DEFAULT_SECONDS)
def list_names(customer: str) -> list[OrderName]:
    return [
        OrderName(number=order.name.lstrip("#"), aliases=tuple(order.aliases))
        for history, _partial in _pages("OrderNames", History[shapes.OrderName], customer)
        for order in history.orders.nodes
    ]


@within(DEFAULT_SECONDS)
def get_purchase(customer: str, number: str) -> Purchase:
    seen = 0
    for history, _partial in _pages("OrderNames", History[shapes.OrderName], customer):
        seen += len(history.orders.nodes)
        for order in history.orders.nodes:
            if same_number(order.name, number):
                return _fetch_whole(order.id)
    if _has_hidden_orders(history, seen):
        message = _("I can only see orders from the last %(days)s days, and %(order)s isn't one.")
        raise _too_old(message, order=number)
    raise order_not_found(number)


def _customer_by(**identifier: str) -> records.Customer | None:
    found = ask("CustomerBy", OfCustomer[shapes.Customer], identifier=identifier).customer
    return read_customer(found) if found else None


def _customer_id(customer: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,40}", customer):
        raise _no_account()
    return gid("Customer", customer)


def _pages(
    operation: str, shape: type[History[N]], customer: str, **variables: object
) -> Iterator[tuple[History[N], bool]]:
    variables["customer"] = _customer_id(customer)
    answers: type[OfCustomer[History[N]]] = OfCustomer[shape]  # type: ignore[valid-type]
    while True:
        answer, partial = ask_tolerating(DESCRIPTIVE, operation, answers, **variables)
        if answer.customer is None:
            raise _no_account()
        yield answer.customer, partial
        if not answer.customer.orders.more:
            return
        variables["after"] = answer.customer.orders.cursor


def _fetch_whole(id: str) -> Purchase:
    answer, partial = ask_tolerating(DESCRIPTIVE, "WholeOrder", OfOrder[shapes.Order], order=id)
    if answer.order is None:
        raise false_empty("WholeOrder")
    return Purchase(answer.order, partial or answer.order.is_cut_short)


def _has_hidden_orders(history: History[N], seen: int) -> bool:
    """Shopify leaves old orders out without a word. Only its lifetime count gives them away."""
    if int(history.number_of_orders) <= seen:
        return False
    if not read_installation().has(ALL_ORDERS):
        return True
    if not seen:
        raise false_empty("The customer's order list")
    return False


def _too_old(message: str, **names: str) -> Refusal:
    message %= {"days": VISIBLE_DAYS, **names}
    return Refusal("ORDER_TOO_OLD", f"{message} {_('Our team can look up older ones.')}")


def _no_account() -> Refusal:
    return Refusal("CUSTOMER_NOT_FOUND", _("I can't find your account."))
