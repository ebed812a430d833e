"""One write after another on the same order, with the shop's own changes in between."""

from decimal import Decimal

import pytest
from django.test import Client

from audit.trail.events import SYSTEM
from escalations.models import StaffTask
from escalations.queue import decisions, staff_tasks
from escalations.staff.roles import ensure_account
from orders import models
from orders.errors import Refusal
from orders.imports.store_file import StoreFile
from orders.slips import slip_url
from orders.stores.builtin import fulfilment, returns
from support.models import Message
from support.uploads.files import load_store
from tests.cast import Chat, order, store_data, stored_order
from tests.gate_driver import GateDriver

pytestmark = pytest.mark.usefixtures("shop")

LAMP = {"order": "1005", "items": [{"line": 1}], "reason": "changed_mind"}
NEW_KETTLE = {"order": "1005", "items": [{"line": 2, "new_sku": "KETTLE"}], "reason": "damaged"}
LARGER = {"items": [{"line": 1, "new_sku": "SHIRT-NAVY-L"}], "payment_method": "visa"}


def do(tool, arguments, **how):
    return GateDriver("c1").attempt(tool, arguments, **how)


def shop_sends(**file):
    load_store(StoreFile.model_validate(file))


def refunded_elsewhere(index, amount):
    shop_sends(orders=[store_data()["orders"][index] | {"refunded": amount}])


def receive():
    returns.receive_return(goods=models.Return.objects.get(), actor=SYSTEM)


def gift_card_shows(balance):
    ada = store_data()["customers"][0]
    ada["payment_methods"][2]["balance"] = balance
    shop_sends(customers=[ada])
    return models.PaymentMethod.objects.get(customer="c1", reference="gift").balance


@pytest.mark.parametrize(
    ("tool", "status"), [("change_order_items", "paid"), ("exchange_items", "delivered")]
)
def test_a_coupon_that_covered_one_item_does_not_cover_a_dearer_one(tool, status):
    shop_sends(
        orders=[order("7001", status, {"SHIRT-NAVY-M": 1}, discount="30.00", shipping="5.00")]
    )
    reason = {"reason": "poor_fit"} if status == "delivered" else {}
    assert GateDriver("c1").propose(tool, LARGER | reason | {"order": "7001"}).quoted.charged == 4


def test_a_dearer_item_is_taxed_like_the_rest():
    shop_sends(orders=[order("7001", "paid", {"SHIRT-NAVY-M": 1}, discount="10.00", tax="2.00")])
    assert do("change_order_items", LARGER | {"order": "7001"}) == "done"
    swapped = stored_order("7001")
    assert swapped.paid == swapped.total == Decimal("26.40")


def test_a_return_that_the_shop_refunded_on_its_way_is_not_paid_again():
    do("initiate_return", LAMP)
    refunded_elsewhere(4, "25.00")
    receive()
    assert stored_order("1005").refunded == 30


def test_goods_that_the_shop_refunded_on_their_way_are_not_replaced_as_well():
    do("exchange_items", NEW_KETTLE)
    refunded_elsewhere(4, "60.00")
    with pytest.raises(Refusal, match="already been refunded"):
        receive()
    assert len(stored_order("1005").lines) == 2


def test_an_exchange_does_not_explain_away_a_refund_for_no_item():
    do("exchange_items", NEW_KETTLE)
    assert (
        do("issue_refund", LAMP | {"items": [], "amount": "25.00", "reason": "damaged"}) == "done"
    )
    assert do("initiate_return", LAMP, approved=False) == "suspended"


@pytest.mark.parametrize(
    ("figures", "left"), [(["40"], 70), (["80", "70"], 70), (["40", "50", "40"], 70)]
)
def test_a_gift_card_keeps_its_credit_whether_or_not_the_shop_has_counted_it(figures, left):
    do("initiate_return", LAMP | {"payment_method": "gift"})
    receive()  # 50 and 30 make 80, and she then spends 10 in the shop
    assert [gift_card_shows(figure) for figure in figures][-1] == left


def test_a_moved_payment_does_not_hide_a_refund_that_the_shop_makes_later():
    do("change_payment_method", {"order": "1002", "payment_method": "mastercard"})
    refunded_elsewhere(1, "30.00")
    refunded_elsewhere(1, "30.00")
    assert stored_order("1002").compensated == 30


def test_an_order_with_no_payment_has_none_to_move():
    shop_sends(orders=[order("7001", "paid", {"LAMP": 1}, payments=[])])
    assert (
        do("change_payment_method", {"order": "7001", "payment_method": "visa"}) == "TOOL_DISABLED"
    )


def test_a_return_is_refunded_the_way_it_was_paid_if_its_chosen_method_has_gone():
    do("initiate_return", LAMP | {"payment_method": "gift"})
    shop_sends(customers=[{"id": "c1", "payment_methods": []}])
    receive()
    assert [(r.amount, r.to) for r in stored_order("1005").refunds] == [(30, "Visa ending 4242")]


def test_a_cancelled_return_is_announced_and_its_slip_stops_printing():
    do("initiate_return", LAMP)
    goods = models.Return.objects.get()
    assert Client().get(slip_url(goods.code)).status_code == 200
    returns.cancel_return(goods=goods, actor=SYSTEM)
    assert "has been cancelled" in Message.objects.latest("id").text
    assert Client().get(slip_url(goods.code)).status_code == 404


def test_only_a_supervisors_waiver_refunds_a_parcel_that_never_arrived():
    lost = {"order": "1003", "items": [{"line": 1}], "reason": "missing"}
    write = {"conversation_id": Chat("c1").id, "tool": "issue_refund", "arguments": lost}
    with pytest.raises(Refusal, match="hasn't been delivered"):
        decisions.prepare(**write, staff=ensure_account("al", "agent"), waiver="Lost")
    plan = decisions.prepare(**write, staff=ensure_account("sue", "supervisor"), waiver="Lost")
    assert plan.quote.refunded == 89


def test_an_exported_order_follows_a_swap_that_staff_have_made_and_is_free_again():
    entry = order("7001", "paid", {"SHIRT-NAVY-M": 1})
    shop_sends(orders=[entry | {"as_of": entry["placed_at"]}])
    assert do("change_order_items", LARGER | {"order": "7001"}) == "requested"
    models.Variant.objects.update(stock=0)  # the next export says that the last one went
    staff_tasks.finish_task(task=StaffTask.objects.get(), staff=ensure_account("al", "agent"))
    shop_sends(orders=[entry | {"as_of": entry["placed_at"]}])
    assert [line.sku for line in stored_order("7001").lines] == ["SHIRT-NAVY-L"]
    assert do("cancel_order", {"order": "7001"}) == "requested"
    assert stored_order("7001").refunded == 34


def test_undoing_a_first_add_says_that_the_item_was_taken_out(chat):
    chat.say("add the kettle to my cart")
    assert chat.say("Undo").startswith("I've taken Steel Kettle out of your cart.")


def test_a_refund_for_no_item_is_taken_off_two_returns_only_once():
    do("initiate_return", LAMP)
    do("initiate_return", LAMP | {"items": [{"line": 2}]})
    refunded_elsewhere(4, "10.00")
    for goods in list(models.Return.objects.all()):
        returns.receive_return(goods=goods, actor=SYSTEM)
    assert stored_order("1005").refunded == 60


def test_a_small_refund_for_one_item_does_not_hide_a_larger_one_for_none():
    damaged = LAMP | {"reason": "damaged"}
    do("issue_refund", damaged | {"amount": "5.00"})
    do("initiate_return", LAMP | {"items": [{"line": 2}]})
    do("issue_refund", damaged | {"items": [], "amount": "25.00"})
    receive()
    assert stored_order("1005").refunded == 35


def test_a_tracking_number_that_staff_typed_loosely_is_the_imported_one():
    row = models.Order.objects.get(pk="1002")
    fulfilment.ship_order(order=row, carrier="UPS", tracking="1z 1002", actor=SYSTEM)
    shop_sends(orders=[order("1002", "delivered", {"SHIRT-NAVY-M": 1, "MUG-BLUE": 1}, age=0)])
    assert [bool(parcel.delivered_at) for parcel in stored_order("1002").parcels] == [True]


def test_staff_are_told_not_to_pay_by_hand_what_their_task_puts_on_a_gift_card():
    shop_sends(orders=[order("7001", "delivered", {"LAMP": 1}, provider="manual")])
    do("initiate_return", LAMP | {"order": "7001", "payment_method": "gift"})
    receive()
    assert "Do not pay that part" in StaffTask.objects.get().details
