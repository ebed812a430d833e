"""Soft triggers, degraded mode and changing plans."""

import pytest
from django.test import Client

from audit.models import Event
from escalations.staff.roles import ensure_account
from orders.errors import Category, Refusal
from orders.models import Refund, Variant
from orders.stores.builtin.store import BuiltinStore
from support.models import Action, Conversation
from tests.cast import Chat, item, stored_order
from tests.claude_server import task

pytestmark = pytest.mark.usefixtures("shop")

KETTLE = "the kettle arrived broken, refund it"


def degraded_by():
    return Conversation.objects.get().degraded


def degrade():
    Conversation.objects.update(degraded="partial_data")


def test_two_corrections_of_claude_running_degrade(chat, claude_server):
    for order, sku in [("1005", "KETTLE"), ("1005", "LAMP"), ("1001", "MUG-BLUE")]:
        assert degraded_by() == ""
        broken = {"order": order, "items": [item(order, sku, quantity=1)], "reason": "damaged"}
        claude_server.calls(task("refund", task=1, **broken))
        chat.say(f"it is the {sku.lower()} that is broken")
    assert degraded_by() == "repeated_correction"


def test_two_corrections_running_degrade(chat):
    chat.say(KETTLE)
    chat.say("no, the lamp")
    assert degraded_by() == ""
    chat.say("no I meant the mug in order 1001")
    assert degraded_by() == "repeated_correction"


def test_changing_ones_mind_about_a_colour_is_no_correction(chat):
    chat.say("change the shirt in order 1002 to white")
    chat.say("no wait, large")
    chat.say("actually make it white")
    assert degraded_by() == ""


@pytest.fixture
def partial_orders(monkeypatch):
    some = [stored_order("1003")]

    def list_orders(*_):
        raise Refusal("PARTIAL_DATA", "partial", Category.ANOMALY, result=some)

    monkeypatch.setattr(BuiltinStore, "list_orders", list_orders)


@pytest.mark.parametrize(("answer", "shown"), [("yes", True), ("no", False)])
def test_with_partial_data_the_agent_says_so_and_asks(chat, partial_orders, answer, shown):
    asked = chat.say("where is my order")
    assert ("may be incomplete" in asked, "1003" in asked) == (True, False)
    assert ("1Z1003" in chat.say(answer)) is shown
    assert (degraded_by(), chat.state["control"]) == ("partial_data", "agent")


def test_degraded_a_cart_change_needs_confirmation(chat):
    degrade()
    assert "Add Steel Kettle to the cart?" in chat.say("add a kettle to my cart")
    assert "Added" in chat.say("yes")


def test_degraded_a_cancellation_needs_the_button(chat):
    degrade()
    chat.say("cancel order 1002")
    assert "press Confirm" in chat.say("yes")
    assert "is cancelled" in chat.confirm()


def test_degraded_a_cancellation_needs_fresh_proof():
    chat = Chat(auth_time=None)
    degrade()
    assert "6-digit code" in chat.say("cancel order 1002")


def test_degraded_money_needs_staff_even_on_an_earlier_card(chat):
    chat.say(KETTLE)
    degrade()
    chat.confirm()
    assert (Action.objects.values_list("status", "rule").get(), Refund.objects.count()) == (
        ("suspended", "degraded"),
        0,
    )


def test_staff_can_lift_degraded_mode(chat):
    degrade()
    staff = Client()
    staff.force_login(ensure_account("agent", "agent"))
    staff.post("/admin/support/conversation/", {"action": "restore", "_selected_action": chat.id})
    assert (degraded_by(), Event.objects.get(name="conversation.restored").actor) == ("", "agent")


def test_a_plan_that_keeps_changing_hands_off(chat):
    chat.say("change the shirt in order 1002 to large")
    for price in ("35.00", "36.00"):
        Variant.objects.filter(sku="SHIRT-NAVY-L").update(price=price)
        chat.confirm()
    assert (Event.objects.get(name="conversation.handed_off").rule, chat.proposal) == (
        "plan_conflict",
        None,
    )


def test_a_model_that_reads_one_request_three_ways_hands_off(chat, claude_server):
    for amount in (10, 20, 25):
        broken = {"order": "1005", "items": [item("1005", "KETTLE")], "reason": "damaged"}
        claude_server.calls(task("refund", amount=amount, **broken))
        chat.say("sort the kettle out")
    assert Event.objects.get(name="conversation.handed_off").rule == "plan_conflict"


def test_declining_an_offer_leaves_a_waiting_card_alone(chat):
    chat.say("cancel order 1002")
    assert "I don't know" in chat.say("do you offer gift wrapping?")
    chat.say("no")
    assert "is cancelled" in chat.confirm()
