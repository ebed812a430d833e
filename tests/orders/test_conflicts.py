"""Nothing that a shop reports is dropped: it is taken, refused, or put to staff."""

from decimal import Decimal
from uuid import uuid4

import pytest

from audit.trail.events import SYSTEM
from orders import models
from orders.errors import Refusal
from orders.imports.store_file import StoreFile
from orders.port import get_store
from orders.stores.builtin.returns import receive_return
from support.uploads.files import load_store
from tests.cast import AWAY, HOME, Chat, api_for, days_ago, order, store_data, stored_order
from tests.escalations.approvals import waits_for_approval
from tests.escalations.desk import Staff
from tests.gate_driver import GateDriver

pytestmark = pytest.mark.usefixtures("shop")

MUG = {"order": "1001", "items": [{"line": 1}], "reason": "damaged"}
WHITE = {"order": "1002", "items": [{"line": 1, "new_sku": "SHIRT-WHITE-M"}]}


def get(path):
    return api_for("shop").get(f"/api/v1/store/{path}/").json()


def put(path, body, status=None):
    answer = api_for("shop").put(f"/api/v1/store/{path}/", body, format="json")
    assert answer.status_code == status if status else answer.status_code < 300, answer.json()
    return answer


def report(number, **changes):
    """The shop sends its own copy, which knows nothing of what happened here."""
    entry = next(each for each in store_data()["orders"] if each["number"] == number)
    return put(f"orders/{number}", entry | changes).json()


def do(tool, arguments):
    return GateDriver("c1").attempt(tool, arguments, approved=False)


def tasks():
    return Staff().api.get("/api/v1/tasks/").json()["results"]


def the_task():
    [task] = tasks()
    return task["details"]


def answer(yes, role="agent"):
    [task] = tasks()
    url = f"/api/v1/tasks/{task['id']}/finish/"
    return Staff(role).api.post(url, {"done": yes}, format="json").status_code


def test_a_shop_that_only_repeats_itself_raises_nothing():
    do("issue_refund", MUG)
    do("change_order_items", WHITE)
    do("change_shipping_address", {"order": "1002", "address": AWAY})
    do("cancel_order", {"order": "1002"})
    for _ in range(2):
        load_store(StoreFile.model_validate(store_data()))
    assert tasks() == []


def test_an_order_that_is_read_and_sent_back_raises_nothing():
    do("issue_refund", MUG)
    do("change_order_items", WHITE)
    do("change_payment_method", {"order": "1002", "payment_method": "gift"})
    for path in ["orders/1001", "orders/1002", "customers/c1"]:
        put(path, before := get(path))
        assert get(path) == before
    assert tasks() == []


@pytest.mark.parametrize("status", ["shipped", "delivered"])
def test_a_parcel_that_left_after_a_cancellation_is_one_task(status):
    do("cancel_order", {"order": "1002"})
    for each in [status, status, "delivered"]:
        assert report("1002", status=each, shipped_at=days_ago(0))["status"] == "cancelled"
    assert "has shipped, but it is cancelled here, and $44.50 has been refunded" in the_task()


@pytest.mark.parametrize(("yes", "outcome"), [(True, "ORDER_CANCELLED"), (False, "done")])
def test_an_order_cancelled_after_delivery_is_not_refunded_until_staff_have_decided(yes, outcome):
    report("1001", status="cancelled")
    assert do("issue_refund", MUG) == "PAYMENT_UNSETTLED"
    assert "Cancel it here too?" in Staff().page(*Staff().queue("tasks")).text
    assert answer(yes) == 200
    assert do("issue_refund", MUG) == outcome


def test_a_status_that_the_shop_takes_back_is_a_task():
    assert report("1001", status="paid", delivered_at=None)["status"] == "delivered"
    assert "earlier status" in the_task()


def test_a_refunded_total_that_the_shop_lowers_is_a_task():
    report("1005", refunded="30.00")
    report("1005")
    assert tasks() == []
    assert report("1005", refunded="10.00")["refunded"] == "30.00"
    assert "$20.00 less than before" in the_task()


@pytest.mark.parametrize(("second", "refunded"), [(True, "29.00"), (False, "14.50")])
def test_a_refund_of_the_same_amount_as_ours_is_put_to_staff_once(second, refunded):
    do("issue_refund", MUG)
    report("1001", refunded="14.50")
    assert do("issue_refund", MUG) == "PAYMENT_UNSETTLED"
    assert answer(second) == 200
    assert (report("1001", refunded="14.50")["refunded"], tasks()) == (refunded, [])


@pytest.mark.parametrize(("here", "refunded"), [("0.00", "29.00"), ("14.50", "14.50")])
def test_a_shop_that_says_how_much_is_ours_is_not_asked(here, refunded):
    do("issue_refund", MUG)
    assert report("1001", refunded="14.50", refunded_here=here)["refunded"] == refunded
    assert tasks() == []


def test_a_second_refund_is_booked_once_if_both_the_shop_and_staff_confirm_it():
    do("issue_refund", MUG)
    report("1001", refunded="14.50")
    report("1001", refunded="14.50", refunded_here="0")
    answer(True)
    assert stored_order("1001").refunded == 29


def test_refunds_that_come_to_more_than_was_paid_are_booked_as_far_as_they_go():
    do("issue_refund", MUG)
    assert report("1001", refunded="34.00", refunded_here="0")["refunded"] == "34.00"
    assert "$14.50 more than was paid" in the_task()


def test_a_return_is_not_settled_while_a_refund_is_in_doubt():
    do("issue_refund", MUG)
    do("initiate_return", MUG)
    report("1001", refunded="14.50")
    with pytest.raises(Refusal, match="PAYMENT_UNSETTLED"):
        receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    answer(True)
    receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    assert stored_order("1001").refunded == 29


def test_a_cancellation_that_the_shop_repeats_is_taken_for_ours():
    do("cancel_order", {"order": "1002"})
    assert report("1002", status="cancelled", refunded="44.50")["refunded"] == "44.50"
    assert tasks() == []


def test_shipping_the_items_from_before_a_swap_is_a_task():
    do("change_order_items", WHITE)
    report("1002", status="shipped", shipped_at=days_ago(0))
    assert "other items or amounts" in the_task()


def test_an_order_that_the_shop_has_changed_since_a_refund_is_left_to_its_system():
    do("issue_refund", MUG)
    put("orders/1001", order("1001", "delivered", {"MUG-BLUE": 2}, shipping="5", discount="10"))
    assert (do("issue_refund", MUG), answer(True)) == ("PAYMENT_UNSETTLED", 200)
    assert do("issue_refund", MUG) == "requested"


@pytest.mark.parametrize(
    "changes", [{"status": "shipped"}, {"address": HOME | {"line1": "14 Elm Street"}}]
)
def test_another_address_than_the_customer_chose_is_a_task(changes):
    do("change_shipping_address", {"order": "1002", "address": AWAY})
    assert report("1002", **changes)["address"]["city"] == "Austin"
    assert "another address" in the_task()


def test_a_corrected_address_is_taken_after_a_swap():
    do("change_order_items", WHITE)
    assert report("1002", address=AWAY)["address"]["city"] == "Austin"


@pytest.mark.parametrize(
    ("number", "email"), [("3001", "new@example.com"), ("1001", "ben@example.com")]
)
def test_an_order_cannot_be_given_to_another_address(number, email):
    entry = get(f"orders/{number}") | {"customer": None, "email": email}
    assert "belongs to" in put(f"orders/{number}", entry, 409).json()["message"]


def test_a_customers_change_in_the_chat_stays_until_the_shop_has_a_newer_one():
    do("update_account", {"address": AWAY})
    ada, moved = store_data()["customers"][0], HOME | {"city": "Salem"}
    put("customers/c1", ada | {"name": "Ada Park"})
    assert (get("customers/c1")["name"], get("customers/c1")["address"]["city"]) == (
        "Ada Park",
        "Austin",
    )
    put("customers/c1", ada | {"address": moved})
    assert get("customers/c1")["address"]["city"] == "Salem"


def test_turning_down_a_request_keeps_the_refund_that_an_export_showed_for_it():
    entry = order("7001", "delivered", {"MUG-BLUE": 2}, as_of=days_ago(1))
    put("orders/7001", entry)
    do("issue_refund", MUG | {"order": "7001"})
    put("orders/7001", entry | {"as_of": days_ago(0), "refunded": "14.50"})
    assert (answer(False), stored_order("7001").refunded) == (200, Decimal("14.50"))


@pytest.mark.parametrize(
    "news",
    [
        {"parcels": [{"tracking": "1Z9", "shipped_at": days_ago(0)}]},
        {"lines": [{"sku": "THROW", "quantity": 1, "unit_price": "80.00"}]},
    ],
)
def test_news_of_an_order_that_was_cancelled_here_is_a_task(news):
    do("cancel_order", {"order": "1002"})
    report("1002", **news)
    assert "1002" in the_task()


def test_a_second_new_address_is_a_second_task():
    do("change_shipping_address", {"order": "1002", "address": AWAY})
    for street in ["14 Elm Street", "99 Pine Street"]:
        report("1002", address=HOME | {"line1": street})
        answer(True)
        report("1002", address=HOME | {"line1": street})
        assert tasks() == []


def test_a_lines_own_discount_that_comes_after_a_refund_is_a_task():
    entry = order("7001", "delivered", {"LAMP": 1, "KETTLE": 1}, discount="30.00")
    put("orders/7001", entry)
    do("issue_refund", MUG | {"order": "7001", "amount": "5.00"})
    entry["lines"][0]["discount"] = "30.00"
    put("orders/7001", entry)
    assert "other items or amounts" in the_task()


def test_another_payment_that_comes_after_a_refund_is_a_task():
    do("issue_refund", MUG)
    report("1001", payments=[{"provider": "test", "method": "mastercard", "amount": "34.00"}])
    assert "other items or amounts" in the_task()


def test_a_return_is_not_paid_again_after_the_shop_has_cancelled_and_refunded_its_order():
    do("initiate_return", MUG)
    report("1001", status="cancelled")
    answer(True)
    report("1001", status="cancelled", refunded="14.50")
    receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    assert stored_order("1001").refunded == Decimal("14.50")


@pytest.mark.parametrize("provider", ["manual", "gift_card"])
def test_a_cancellation_that_both_sides_could_have_paid_back_is_put_to_staff(provider):
    put("orders/7001", entry := order("7001", "paid", {"LAMP": 1}, provider=provider))
    do("cancel_order", {"order": "7001"})
    put("orders/7001", entry | {"status": "cancelled", "refunded": "30.00"})
    assert "refund it as well?" in tasks()[-1]["details"]


def test_counting_only_its_own_refunds_lowers_nothing():
    do("issue_refund", MUG)
    put("orders/1001", get("orders/1001"))
    report("1001", refunded="0.00", refunded_here="0")
    assert tasks() == []


def test_an_approval_keeps_waiting_while_a_question_is_open():
    do("issue_refund", MUG)
    chat = waits_for_approval("the other mug in order 1001 arrived broken, refund one")
    report("1001", refunded="14.50")
    assert (Staff().do(chat, "approve").status_code, answer(False)) == (409, 200)
    assert Staff().do(chat, "approve").status_code == 200


def card_shows(balance, **counted):
    ada = store_data()["customers"][0]
    ada["payment_methods"][2] |= {"balance": balance, **counted}
    put("customers/c1", ada)
    return on_the_card()


def on_the_card():
    return get_store().get_customer("c1").payment_methods[-1].balance


def spend(sku):
    do("add_to_cart", {"sku": sku})
    return do("place_order", {"payment_method": "gift", "address": HOME})


def test_a_top_up_reaches_the_gift_card():
    assert (card_shows(10), card_shows(60), tasks()) == (10, 60, [])


@pytest.mark.parametrize(("topped_up", "balance"), [(True, 50), (False, 10)])
def test_a_balance_that_an_old_file_could_have_given_is_put_to_staff(topped_up, balance):
    assert (card_shows(10), card_shows(50)) == (10, 10)
    answer(topped_up)
    assert (card_shows(50), tasks()) == (balance, [])


def test_a_reply_is_refused_in_a_conversation_that_only_holds_a_task():
    card_shows(10)
    card_shows(50)
    staff, words = Staff(), {"client_id": uuid4(), "text": "Did you top it up?"}
    [held] = staff.queue("tasks")
    url = f"/api/v1/inbox/conversations/{held}"
    assert staff.api.post(f"{url}/messages/", words, format="json").json()["code"] == "NO_READER"
    assert staff.queue() == []
    assert staff.api.post(f"{url}/notes/", words, format="json").status_code == 201


def test_an_agent_cannot_confirm_a_top_up_over_their_limit():
    assert [card_shows(each) for each in (900, 10, 900)] == [900, 10, 10]
    assert (answer(True), answer(True, "supervisor"), on_the_card()) == (403, 200, 900)


@pytest.mark.parametrize(("spent_twice", "balance"), [(True, 0), (False, 20)])
def test_a_balance_that_may_not_count_our_spending_is_put_to_staff(spent_twice, balance):
    card_shows(100)
    assert (spend("THROW"), card_shows(20)) == ("done", 20)
    assert spend("MUG-BLUE") == "PAYMENT_UNSETTLED"
    assert (answer(spent_twice), on_the_card()) == (200, balance)


def test_a_card_that_was_spent_in_both_places_is_empty_and_a_task():
    card_shows(100)
    spend("THROW")
    assert card_shows(20, spent_here=0) == 0
    assert "by $60.00 more than was on it" in the_task()


@pytest.mark.parametrize(("counts_ours", "balance"), [(True, 15), (False, 0)])
def test_a_figure_that_would_empty_the_card_is_put_to_staff(counts_ours, balance):
    card_shows(100)
    spend("THROW")
    assert (card_shows(15), answer(counts_ours), card_shows(15)) == (0, 200, balance)


def test_the_same_top_up_month_after_month_is_asked_about_each_time():
    card_shows(60)
    for _month in range(3):
        assert (card_shows(10), card_shows(60), answer(True), on_the_card()) == (10, 10, 200, 60)


def test_a_newer_question_about_a_balance_replaces_the_older():
    card_shows(100)
    for figure in (90, 75):
        spend("MUG-BLUE")
        card_shows(figure)
    assert (answer(True), on_the_card()) == (200, 75)


def test_a_shop_that_says_what_it_has_counted_is_not_asked():
    card_shows(100)
    spend("THROW")
    assert [card_shows(*each, spent_here=80) for each in ([20], [70], [5])] == [20, 70, 5]
    assert tasks() == []


def test_spending_that_a_restore_forgot_does_not_come_back():
    assert card_shows(20, spent_here=30) == 20
    spend("MUG-BLUE")
    assert card_shows(20, spent_here=30) == Decimal("0.50")


def test_the_customer_is_told_nothing_of_a_conflict():
    chat = Chat("c1")
    chat.say("cancel order 1002")
    chat.confirm()
    before = chat.state["messages"]
    report("1002", status="shipped")
    assert (answer(False), answer(True), chat.state["messages"]) == (409, 200, before)
