"""Limits count an order's total, by every tool and from every source."""

import pytest

from audit.trail.events import SYSTEM
from orders.imports.store_file import StoreFile
from orders.models import Return
from orders.stores.builtin.returns import cancel_return
from support.models import Action
from support.uploads.files import load_store
from tests.cast import Chat, api_for, order, store_data, stored_order
from tests.escalations.desk import Staff
from tests.gate_driver import GateDriver

pytestmark = pytest.mark.usefixtures("shop")

SOFAS = {"SOFA-S": "450.00", "SOFA-M": "950.00", "SOFA-L": "1900.00"}


def buy(status, sku, quantity=1, **more):
    variants = [{"sku": each, "price": price} for each, price in SOFAS.items()]
    entry = order("7001", status, {}) | more
    entry["lines"] = [{"sku": sku, "quantity": quantity, "unit_price": SOFAS[sku]}]
    entry["payments"][0]["amount"] = float(SOFAS[sku]) * quantity
    products = [{"id": "sofa", "title": "Sofa", "variants": variants}]
    load_store(StoreFile.model_validate({"products": products, "orders": [entry]}))


def one(line=1, **more):
    return {"order": "7001", "items": [{"line": line} | more], "reason": "damaged"}


def swap(sku, line=1):
    return {"order": "7001", "items": [{"line": line, "new_sku": sku}], "payment_method": "visa"}


def alone(tool, arguments):
    return GateDriver("c1").attempt(tool, arguments, approved=False)


def by(staff, tool, arguments):
    chat = Chat("c1")
    status = staff.within(chat, "actions", tool=tool, arguments=arguments).status_code
    chat.work()
    return status


@pytest.mark.parametrize("first", ["initiate_return", "issue_refund"])
@pytest.mark.parametrize("second", ["initiate_return", "issue_refund"])
def test_an_agent_cannot_give_back_more_than_their_limit_in_pieces(first, second):
    buy("delivered", "SOFA-S", 4)
    assert (by(Staff(), first, one()), by(Staff(), second, one())) == (202, 403)
    assert by(Staff("supervisor"), second, one()) == 202


def test_a_cancelled_return_frees_its_part_of_the_limit():
    buy("delivered", "SOFA-S", 4)
    by(Staff(), "initiate_return", one())
    cancel_return(goods=Return.objects.get(), actor=SYSTEM)
    assert by(Staff(), "initiate_return", one()) == 202


def test_a_refund_made_elsewhere_counts_towards_an_agents_limit():
    buy("delivered", "SOFA-S", 4, refunded="100.00")
    assert by(Staff(), "initiate_return", one()) == 403


def test_an_agent_cannot_approve_in_pieces_what_a_customer_asks_for_in_pieces():
    buy("delivered", "SOFA-S", 4)
    assert [alone("initiate_return", one()) for _ in range(3)] == ["done", "done", "suspended"]
    case = Action.objects.get(status="suspended").conversation.escalations.get()
    answer = Staff().api.post(
        f"/api/v1/escalations/{case.id}/approve/", {"seen": 99}, format="json"
    )
    assert answer.json()["code"] == "APPROVAL_LIMIT"


def test_a_cheaper_swap_and_a_cancellation_count_together():
    buy("paid", "SOFA-L")
    assert alone("change_order_items", swap("SOFA-M")) == "done"
    assert alone("cancel_order", {"order": "7001"}) == "suspended"


def test_charges_count_together_too():
    buy("paid", "SOFA-M", 2)
    assert [alone("change_order_items", swap("SOFA-L")) for _ in range(2)] == ["done", "suspended"]


def test_moving_a_payment_gives_nothing_back_and_counts_for_nothing():
    buy("paid", "SOFA-M")
    assert (
        alone("change_payment_method", {"order": "7001", "payment_method": "mastercard"}) == "done"
    )
    assert alone("cancel_order", {"order": "7001"}) == "done"


def test_what_the_shop_has_refunded_is_not_refunded_again_without_staff(chat):
    entry = store_data()["orders"][0] | {"refunded": "14.50"}
    assert (
        api_for("shop").put("/api/v1/store/orders/1001/", entry, format="json").status_code == 200
    )
    chat.say("one of the mugs in order 1001 arrived broken, please refund it")
    chat.confirm()
    assert (chat.state["control"], stored_order("1001").refunded) == ("waiting", 14.5)
    assert "may have been for this one" in Staff().sees(chat)


def test_a_cheaper_swap_waits_for_staff_after_a_refund_made_elsewhere():
    buy("paid", "SOFA-M", refunded="400.00")
    assert alone("change_order_items", swap("SOFA-S")) == "suspended"
