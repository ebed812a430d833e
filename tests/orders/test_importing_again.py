"""What the shop sends later corrects what it knows, and loses nothing that happened here."""

from decimal import Decimal

import pytest

from audit.trail.events import SYSTEM
from orders import models
from orders.port import get_store
from orders.stores.builtin import returns
from support.models import Action
from tests.cast import AWAY, HOME, api_for, days_ago, order, store_data, stored_order
from tests.gate_driver import GateDriver

LAMP_BACK = {"order": "1005", "items": [{"line": 1}], "reason": "changed_mind"}


@pytest.fixture
def api(shop):
    return api_for("shop")


@pytest.fixture
def put(api):
    def send(path, body):
        answer = api.put(f"/api/v1/store/{path}/", body, format="json")
        assert answer.status_code < 300, answer.json()

    return send


def ada(gift="50.00", without=None):
    entry = store_data()["customers"][0]
    entry["payment_methods"][2]["balance"] = gift
    return entry | {"payment_methods": [m for m in entry["payment_methods"] if m["id"] != without]}


def balance():
    return get_store().get_customer("c1").payment_methods[-1].balance


def buy_a_kettle(method):
    driver = GateDriver("c1")
    driver.attempt("add_to_cart", {"sku": "KETTLE"})
    return driver.attempt("place_order", {"payment_method": method, "address": HOME})


def test_a_gift_card_that_was_spent_in_the_shop_cannot_be_spent_again_here(put):
    put("customers/c1", ada("10.00"))
    assert buy_a_kettle("gift") == "INSUFFICIENT_BALANCE"
    put("customers/c1", ada("50.00"))
    assert balance() == 10


def test_a_balance_that_the_shop_repeats_does_not_undo_a_credit_made_here(put):
    GateDriver("c1").attempt("initiate_return", LAMP_BACK | {"payment_method": "gift"})
    returns.receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    put("customers/c1", ada("50.00"))
    assert balance() == 80


def test_a_removed_payment_method_cannot_be_charged_and_still_gets_its_refunds(put):
    put("customers/c1", {"name": "Ada"})  # which says nothing of her methods
    assert len(get_store().get_customer("c1").payment_methods) == 3
    put("customers/c1", ada(without="visa"))
    assert buy_a_kettle("visa") == "PAYMENT_METHOD_NOT_FOUND"
    assert GateDriver("c1").attempt("cancel_order", {"order": "1002"}) == "done"
    put("customers/c1", ada())
    assert buy_a_kettle("visa") == "done"


def test_sending_an_order_again_keeps_the_parcels_and_dates_recorded_since(put):
    entry = order("1003", "shipped", {"KEYBOARD": 1, "LAMP": 1}, age=2)
    put("orders/1003", entry)
    put("orders/1003/shipments/1Z1003", {"skus": ["KEYBOARD"], "delivered_at": days_ago(1)})
    put("orders/1003/shipments/SECOND", {"skus": ["LAMP"]})
    before = stored_order("1003").parcels
    put("orders/1003", entry)
    assert stored_order("1003").parcels == before
    assert [bool(parcel.delivered_at) for parcel in before] == [True, False]


def test_a_corrected_tracking_number_replaces_the_one_that_was_imported(put):
    put("orders/1003", store_data()["orders"][2] | {"tracking": "RIGHT"})
    assert [parcel.tracking for parcel in stored_order("1003").parcels] == ["RIGHT"]


def test_writing_back_an_exchanged_order_does_not_double_its_replacement(api, put):
    swap = {"line": 1, "new_sku": "MUG-BLUE"}
    GateDriver("c1").attempt(
        "exchange_items", {"order": "1001", "items": [swap], "reason": "damaged"}
    )
    returns.receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    before = stored_order("1001")
    put("orders/1001", api.get("/api/v1/store/orders/1001/").json())
    assert stored_order("1001") == before
    assert len(before.parcels) == 2


def test_an_order_redirected_here_keeps_its_address_and_takes_the_shops_other_corrections(put):
    GateDriver("c1").attempt("change_shipping_address", {"order": "1002", "address": AWAY})
    put("orders/1002", order("1002", "paid", {"MUG-BLUE": 1}, age=-2))
    corrected = stored_order("1002")
    assert (corrected.paid, corrected.address.city) == (Decimal("14.50"), "Austin")


def test_a_return_waits_for_staff_if_a_refund_made_elsewhere_may_have_covered_it(put):
    put("orders/1005", store_data()["orders"][4] | {"refunded": "30.00"})
    assert GateDriver("c1").attempt("initiate_return", LAMP_BACK, approved=False) == "suspended"
    assert (Action.objects.get().rule, models.Return.objects.count()) == ("refunded_before", 0)


def test_a_refund_for_another_item_does_not_hold_up_a_return(shop):
    kettle = {"order": "1005", "items": [{"line": 2}], "reason": "damaged"}
    assert GateDriver("c1").attempt("issue_refund", kettle) == "done"
    assert GateDriver("c1").attempt("initiate_return", LAMP_BACK, approved=False) == "done"
