"""What Stripe's dashboard or a dispute has paid back is not paid again by any route."""

import pytest

from audit.trail.events import SYSTEM
from orders.errors import Refusal
from orders.imports.entries import import_store
from orders.imports.store_file import StoreFile
from orders.models import Line, PaymentMethod, Return
from orders.stores.builtin.returns import receive_return
from tests.cast import Chat, api_for, order
from tests.escalations.desk import Staff
from tests.gate_driver import GateDriver
from tests.orders.stripe_shop import amounts, later

CARD = {"provider": "stripe", "reference": "pi_8"}
GIFT = {"provider": "gift_card", "method": "gift"}


@pytest.fixture
def paid(stripe):
    """Ada paid 60.00 through Stripe for a lamp and a kettle, which have arrived."""
    return buy(stripe, [CARD | {"amount": 60}])


def buy(server, payments):
    server.paid("pi_8", 100 * payments[0]["amount"])
    bought = order("8888", "delivered", {"LAMP": 1, "KETTLE": 1}, payments=payments)
    import_store(StoreFile(orders=[bought]))
    return server


def send_back(tool, item, **more):
    asked = {"order": "8888", "items": [item], "reason": "damaged"} | more
    assert GateDriver("c1").attempt(tool, asked) == "done"
    receive_return(goods=Return.objects.get(status="requested"), actor=SYSTEM)


def return_to_gift_card(line):
    send_back("initiate_return", {"line": line}, payment_method="gift")


def on_the_gift_card():
    return PaymentMethod.objects.get(customer="c1", reference="gift").balance - 50


def tasks():
    return Staff().api.get("/api/v1/tasks/").json()["results"]


def refund_in_the_dashboard(server):
    server.refund({"payment_intent": "pi_8", "amount": 3000})


def dispute(server):
    server.intents["pi_8"]["disputed"] = True


@pytest.mark.parametrize("ended", [None, "won"])
def test_a_return_reaches_the_gift_card_when_stripe_has_paid_nothing_back(paid, ended):
    paid.intents["pi_8"]["disputed"] = ended
    return_to_gift_card(1)
    later()
    assert (on_the_gift_card(), amounts(paid), tasks()) == (30, [], [])


@pytest.mark.parametrize("happen", [refund_in_the_dashboard, dispute])
def test_nothing_reaches_the_gift_card_once_stripe_has_paid_back(paid, happen):
    happen(paid)
    return_to_gift_card(1)
    [task] = tasks()
    assert "pay only what is still owed" in task["details"]
    assert Staff().api.post(f"/api/v1/tasks/{task['id']}/finish/").status_code == 200
    assert on_the_gift_card() == 0


def test_a_refund_to_the_gift_card_does_not_hide_one_from_the_dashboard(paid):
    return_to_gift_card(1)
    refund_in_the_dashboard(paid)
    send_back("initiate_return", {"line": 2})
    assert (on_the_gift_card(), amounts(paid), len(tasks())) == (30, [3000], 1)


def test_a_refund_that_staff_paid_another_way_does_not_hide_one_from_the_dashboard(paid):
    paid.faults = ["refuse"]
    send_back("initiate_return", {"line": 1})
    Staff().api.post(f"/api/v1/tasks/{tasks()[0]['id']}/finish/")
    refund_in_the_dashboard(paid)
    send_back("initiate_return", {"line": 2})
    assert (amounts(paid), len(tasks())) == ([3000], 1)


@pytest.mark.parametrize("happen", [refund_in_the_dashboard, dispute])
def test_the_part_paid_by_gift_card_does_not_pay_for_the_same_item_again(stripe, happen):
    happen(buy(stripe, [CARD | {"amount": 30}, GIFT | {"amount": 30}]))
    chat = Chat("c1")
    chat.say("the lamp in order 8888 arrived broken, refund it")
    assert "has been refunded" not in chat.confirm()
    assert (on_the_gift_card(), len(tasks())) == (0, 1)


@pytest.mark.parametrize("happen", [refund_in_the_dashboard, dispute])
def test_no_replacement_is_sent_once_stripe_has_paid_back(paid, happen):
    happen(paid)
    with pytest.raises(Refusal, match="Stripe shows"):
        send_back("exchange_items", {"line": 2, "new_sku": "KETTLE"})
    assert Line.objects.filter(order="8888").count() == 2


def test_the_gift_card_waits_while_stripe_cannot_be_asked_and_is_then_paid_once(paid, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(paid, "get", lambda *_: (500, {"error": {"type": "api_error"}}))
        return_to_gift_card(1)
        assert on_the_gift_card() == 0
    later()
    later(minutes=60 * 25)
    assert (on_the_gift_card(), tasks()) == (30, [])


def test_a_failed_refund_that_staff_paid_in_the_dashboard_stops_nothing_once_the_shop_says_so(paid):
    paid.faults = ["refuse"]
    send_back("initiate_return", {"line": 1})
    refund_in_the_dashboard(paid)
    Staff().api.post(f"/api/v1/tasks/{tasks()[0]['id']}/finish/")
    shop, url = api_for("shop"), "/api/v1/store/orders/8888/"
    shop.put(url, shop.get(url).json(), format="json")
    send_back("exchange_items", {"line": 2, "new_sku": "KETTLE"})
    assert Line.objects.filter(order="8888").count() == 3


def test_a_refund_that_the_shop_made_another_way_does_not_hide_a_later_one_in_stripe(paid):
    shop, url = api_for("shop"), "/api/v1/store/orders/8888/"
    shop.put(url, shop.get(url).json() | {"refunded": "30.00"}, format="json")
    refund_in_the_dashboard(paid)
    return_to_gift_card(1)
    assert (on_the_gift_card(), len(tasks())) == (0, 1)
