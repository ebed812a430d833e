"""The other half of the matrix: sound data, however odd, fails no check."""

import json
from datetime import UTC, datetime

import pytest

from audit.models import Event
from audit.trail.events import AGENT
from orders.errors import Refusal
from orders.imports.store_file import StoreFile
from support.conversations.changes import with_context
from support.models import Conversation, Policy
from support.tools import gate
from support.tools.declaration import TOOLS
from support.uploads.files import load_store
from tests.benchmarks.retail.translation import store_file
from tests.cast import Chat, days_ago, order, store_data
from tests.gate_driver import GateDriver
from tests.mcp_servers import mcp_shop  # noqa: F401

NOON = datetime.fromisoformat(days_ago(3)).astimezone(UTC).replace(hour=12)
SHIPPED = {"carrier": "UPS", "tracking": "1Z", "shipped_at": days_ago(2)}


def lines(*prices):
    return [{"sku": "KETTLE", "quantity": 1, "unit_price": price} for price in prices]


def paid(*amounts):
    return [{"provider": "test", "method": "visa", "amount": amount} for amount in amounts]


# Each is a delivered kettle at 30.00, but for this.
ODD_ORDERS = {
    "a free item": {"lines": lines("30.00", "0.00")},
    "nothing to pay": {"lines": lines("0.00"), "payments": []},
    "everything discounted": {"discount": "35.00", "shipping": "5.00", "payments": paid("0.00")},
    "refunded in full": {"status": "cancelled", "refunded": "30.00", "delivered_at": None},
    "two payments": {"payments": paid("10.00", "20.00")},
    "paid in part": {"payments": paid("10.00")},
    "no address": {"address": None},
    "delivered on no known day": {"shipped_at": None, "delivered_at": None},
    "delivered on a bare date, the day it was placed": {
        "placed_at": NOON,
        "shipped_at": None,
        "delivered_at": NOON.replace(hour=0),
    },
    "a clock that is hours ahead": {"delivered_at": days_ago(-0.5)},
    "promised long ago": {"status": "shipped", "delivered_at": None, "promised_at": days_ago(99)},
    "one parcel of two delivered": {
        "status": "shipped",
        "delivered_at": None,
        "parcels": [SHIPPED | {"skus": ["KETTLE"], "delivered_at": days_ago(1)}, SHIPPED],
    },
    "a wholesale quantity": {
        "lines": [{"sku": "KETTLE", "quantity": 80_000, "unit_price": "0.10"}]
    },
}


@pytest.fixture(params=["shop", "mcp_shop"], ids=["builtin", "mcp"])
def either_store(request, db):
    request.getfixturevalue(request.param)


def reader_for(customer):
    conversation = with_context().get(pk=GateDriver(customer).id)
    caller = gate.Caller(conversation, AGENT, Policy.current(), TOOLS)
    return lambda tool, **arguments: gate.read_named(caller, tool, arguments)


@pytest.mark.parametrize("oddity", ODD_ORDERS)
def test_an_odd_order_is_shown_and_judged_without_an_alarm(either_store, oddity):
    odd = order("7001", "delivered", {"KETTLE": 1}, customer="c3") | ODD_ORDERS[oddity]
    load_store(StoreFile.model_validate({"orders": [odd]}))
    assert "7001" in Chat("c3").say("where is order 7001")
    refund = {"order": "7001", "items": [{"line": 1}], "reason": "damaged"}
    try:
        GateDriver("c3").propose("issue_refund", refund)
    except Refusal as refusal:
        assert not refusal.is_fault  # noqa: PT017  (a rule may well refuse it)
    assert set(Conversation.objects.values_list("control", "degraded")) == {("agent", "")}


def test_having_nothing_is_not_a_false_empty(either_store):
    load_store(StoreFile.model_validate(store_data() | {"customers": [{"id": "c9"}], "orders": []}))
    read = reader_for("c9")
    assert (
        read("list_orders") == read("get_cart").lines == read("get_account").payment_methods == []
    )
    assert read("search_products", query="kettle", max_price="0.01") == []
    assert GateDriver("c9").attempt("apply_coupon", {"code": "NOSUCH"}) == "COUPON_NOT_FOUND"
    chat = Chat("c9")
    assert "any orders" in chat.say("where is my order")
    assert chat.state["control"] == "agent"


def test_no_record_of_the_retail_benchmark_raises_an_alarm(outside_data, either_store):
    db = json.loads((outside_data / "tau-retail/db.json").read_bytes())
    load_store(store_file(db))
    seen = set()
    for customer in db["users"]:
        read = reader_for(customer)
        read("get_account")
        seen |= {read("get_order", order=each.number).number for each in read("list_orders")}
    for product in db["products"]:
        read("get_product_detail", product=product)
    assert seen == db["orders"].keys()
    assert len(seen) == 1000
    assert not Event.objects.filter(name="tool.refused").exists()
