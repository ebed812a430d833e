"""Shopify's orders as records, in the shapes that a real shop's take."""

from decimal import Decimal

import pytest

from orders import writes
from orders.rules.consistency import find_contradiction
from orders.rules.delivered import refunded_for_no_item
from orders.rules.shares import paid_for
from tests.cast import Chat, days_ago
from tests.orders.store_calls import TERMS, refusal_of


def new_order(shopify, units=2, **line):
    order = shopify.shop.open_order("5001", "c3", days_ago(20), shipping="5.00")
    order.add_line(shopify.shop.variants["MUG-BLUE"], units, **line)
    return order


def read(store):
    order = store.get_order("c3", "5001")
    assert find_contradiction(order) is None
    return order


def refund_of(line):
    return writes.IssueRefund(order="5001", items=[{"line": line}], reason="missing")


def test_the_chat_shows_tracking_and_the_promised_date(chat):
    said = chat.say("where is order 1003?")
    assert "UPS 1Z1003" in said
    assert "Expected by" in said


@pytest.mark.parametrize(
    ("included", "total", "tax"), [(False, "32.00", "2"), (True, "30.00", "0")]
)
def test_the_total_is_shopifys_whether_or_not_prices_include_tax(
    shopify, store, included, total, tax
):
    order = new_order(shopify, discount="2.00", tax="1.00")
    order.taxesIncluded = included
    order.pay()
    record = read(store)
    assert (record.total, record.paid) == (Decimal(total), Decimal(total))
    assert (record.discount, record.tax) == (4, Decimal(tax))


def test_a_line_in_two_parcels_is_delivered_only_as_far_as_they_are(shopify, store):
    order = new_order(shopify, units=3)
    order.pay()
    [line] = order.lineItems
    order.ship(days_ago(9), units=[(line, 1)], delivered=days_ago(7))
    order.ship(days_ago(1), units=[(line, 1)])
    record = read(store)
    assert (record.status, [p.tracking for p in record.parcels]) == (
        "shipped",
        ["1Z5001", "1Z5001-2"],
    )
    arrived, travelling, unsent = (each.id for each in record.lines)
    assert store.quote("c3", refund_of(arrived), TERMS).refunded == Decimal("14.50")
    for line in (travelling, unsent):
        assert refusal_of(store.quote, "c3", refund_of(line), TERMS).code == "ORDER_NOT_DELIVERED"


@pytest.mark.parametrize(
    ("age", "shown", "code"),
    [
        (8, "FULFILLED", None),
        (6, "FULFILLED", "ORDER_NOT_DELIVERED"),
        (8, "IN_TRANSIT", "ORDER_NOT_DELIVERED"),
        (6, "PICKED_UP", None),
    ],
)
def test_a_parcel_that_no_carrier_reports_on_arrives_after_a_week(shopify, store, age, shown, code):
    order = new_order(shopify)
    order.pay()
    order.ship(days_ago(age), displayStatus=shown)
    if code:
        assert refusal_of(store.quote, "c3", refund_of(1), TERMS).code == code
    else:
        assert store.quote("c3", refund_of(1), TERMS).refunded
    if shown == "FULFILLED":
        assert "doesn't tell us when it arrives" in Chat("c3").say("where is order 5001?")


def test_a_cancelled_fulfilment_is_no_parcel_and_a_late_entry_is_no_anomaly(shopify, store):
    order = new_order(shopify)
    order.ship(days_ago(15), units=[(order.lineItems[0], 0)], status="CANCELLED")
    assert (read(store).status, read(store).parcels) == ("paid", [])
    order.ship(days_ago(2), delivered=days_ago(10))
    assert read(store).status == "delivered"


def test_an_item_that_staff_took_off_does_not_keep_the_order_from_being_cancelled(shopify, store):
    order = new_order(shopify)
    kettle = order.add_line(shopify.shop.variants["KETTLE"], 1)
    order.refund([(kettle, 1)], [(order.pay(), "30.00")])
    record = read(store)
    assert ([line.sku for line in record.lines], record.total) == (["MUG-BLUE"], 34)
    assert store.quote("c3", writes.CancelOrder(order="5001"), TERMS).refunded == 34


def test_refunds_are_told_apart_by_their_fate_and_their_cause(shopify, store):
    order = new_order(shopify)
    hold = order.pay(kind="AUTHORIZATION")
    order.pay(status="FAILURE")
    order.pay(kind="CAPTURE", parent=hold)
    order.ship(days_ago(9), delivered=days_ago(7))
    order.refund([], [(hold, "1.00")], status="FAILURE")
    order.refund([], [(hold, "2.00")], status="PENDING")
    order.refund([], [(hold, "3.00")], goods={"id": "gid://shopify/Return/1"})
    order.pay("4.00", kind="REFUND", gateway="store_credit")
    record = read(store)
    assert (record.paid, record.compensated) == (34, 6)
    assert [(r.amount, r.kind, r.pending, r.to) for r in record.refunds] == [
        (2, "compensation", True, "Visa ending 4242"),
        (3, "return", False, "Visa ending 4242"),
        (4, "compensation", False, "Store credit"),
    ]


def test_an_order_outlives_its_product_and_needs_no_sku_or_address(shopify, store):
    order = new_order(shopify)
    order.lineItems[0].update(product=None, variant=None, sku=None)
    order.shippingAddress = None
    record = read(store)
    assert (record.lines[0].label, record.address) == ("Stoneware Mug (blue)", None)


def test_an_unpaid_order_is_not_called_paid(shopify):
    new_order(shopify).pay(status="PENDING")
    assert "Order 5001 hasn't shipped yet." in Chat("c3").say("where is order 5001?")


@pytest.mark.parametrize(
    ("change", "flagged"),
    [
        ({"risk": {"recommendation": "INVESTIGATE"}}, True),
        ({"disputes": [{"status": "NEEDS_RESPONSE"}]}, True),
        ({"disputes": [{"status": "WON"}]}, False),
    ],
)
def test_risk_and_disputes_flag_an_order(shopify, store, change, flagged):
    vars(new_order(shopify)).update(change)
    assert read(store).flagged is flagged


def test_a_long_history_and_a_long_order_are_read_to_the_end(shopify, store):
    shop = shopify.shop
    for number in range(6000, 6024):
        shop.open_order(number, "c3", days_ago(30)).add_line(shop.variants["LAMP"], 1)
    order = new_order(shopify)
    for _ in range(29):
        order.add_line(shop.variants["KETTLE"], 1)
    orders = store.list_orders("c3", 50)
    assert (len({each.number for each in orders}), len(orders[0].lines)) == (25, 30)
    assert shopify.received == ["RecentOrders", "WholeOrder", "RecentOrders"]


def test_a_tag_gives_the_tier(shopify, store):
    shopify.shop.people["c1"]["tags"] = ["newsletter", "tier:gold"]
    assert (store.get_customer("c1").tier, store.get_customer("c2").tier) == ("gold", "standard")


@pytest.mark.parametrize("typed", ['1001" OR name:*', "2001", "100", "gid://shopify/Order/1"])
def test_what_is_typed_as_an_order_number_reaches_no_other_order(store, typed):
    assert refusal_of(store.get_order, "c1", typed).code == "ORDER_NOT_FOUND"


def test_each_line_has_its_own_discount_and_tax(shopify, store):
    order = new_order(shopify, units=1, price="40.00", tax="4.00")
    order.add_line(shopify.shop.variants["KETTLE"], 1, price="10.00", discount="10.00")
    payment = order.pay()
    order.ship(days_ago(9), delivered=days_ago(7))
    order.refund([(order.lineItems[0], 1)], [(payment, "44.00")])
    record = read(store)
    assert [paid_for(record, line) for line in record.lines] == [44, 0]
    assert refunded_for_no_item(record) == 0


def test_a_refund_that_names_no_item_is_not_taken_for_that_of_an_open_return(shopify, store):
    order = new_order(shopify)
    payment = order.pay()
    order.ship(days_ago(9), delivered=days_ago(7))
    order.refund([(order.lineItems[0], 1)], [(payment, "1.00")])
    order.refund([], [(payment, "10.00")])
    assert refunded_for_no_item(read(store)) == 10


def test_dinars_keep_their_three_decimals(shopify, store):
    order = shopify.shop.open_order("5001", "c3", days_ago(20), currency="KWD")
    order.add_line(shopify.shop.variants["MUG-BLUE"], 1, price="4.755")
    order.pay()
    order.ship(days_ago(9), delivered=days_ago(7))
    assert store.quote("c3", refund_of(1), TERMS).refunded == Decimal("4.755")


@pytest.mark.parametrize("card_first", [True, False])
def test_a_unit_refunded_in_shopify_is_not_refunded_again_without_staff(shopify, card_first):
    order = new_order(shopify)
    payment, chat = order.pay(), Chat("c3")
    order.ship(days_ago(9), delivered=days_ago(7))
    steps = [
        lambda: chat.say("one mug arrived broken, refund it"),
        lambda: order.refund([(order.lineItems[0], 1)], [(payment, "14.50")]),
    ]
    for step in steps if card_first else reversed(steps):
        step()
    chat.confirm()
    assert (len(order.refunds), chat.state["control"]) == (1, "waiting")
