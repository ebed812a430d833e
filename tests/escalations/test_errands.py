"""Staff tasks for what can only be requested."""

import pytest
from django.utils import timezone

from escalations.models import StaffTask
from orders.models import Order, PaymentMethod
from support.models import Action
from tests.cast import Chat, stored_order
from tests.escalations.desk import events, over_the_limit, refusal, said


def finish(staff, **body):
    url = f"/api/v1/tasks/{StaffTask.objects.get().id}/finish/"
    return staff.api.post(url, body, format="json")


@pytest.fixture
def exported(shop):
    Order.objects.filter(number="1002").update(as_of=timezone.now())
    return Chat("c1")


@pytest.mark.parametrize(
    ("done", "status", "words", "reserved"),
    [(True, "done", "Our team has done this", True), (False, "failed", "didn't go through", False)],
)
def test_a_change_to_an_exported_order_ends_as_staff_say(
    agent, exported, done, status, words, reserved
):
    exported.say("cancel order 1002")
    assert "isn't done yet" in exported.confirm()
    assert "Change an order in your shop system" in agent.sees(exported)
    assert finish(agent, done=done).status_code == 200
    assert (Action.objects.get().status, bool(stored_order("1002").refunded)) == (status, reserved)
    assert words in said(exported)[-1]


def test_a_request_on_an_exported_order_moves_no_money(exported):
    exported.say("pay for order 1002 with my gift card instead")
    assert "isn't done yet" in exported.confirm()
    assert PaymentMethod.objects.get(customer="c1", reference="gift").balance == 50
    assert all(refund.pending for refund in stored_order("1002").refunds)


def test_the_refund_for_an_order_that_is_already_cancelled_cannot_be_turned_down(agent, chat):
    Order.objects.get(number="1002").payments.update(provider="manual", method=None)
    chat.say("cancel order 1002")
    chat.confirm()
    assert refusal(finish(agent, done=False)) == (409, "TASK_OWED")
    assert stored_order("1002").refunded
    assert [event.rule for event in events(chat, "staff.refused")] == ["TASK_OWED"]


def test_a_task_that_grew_since_staff_read_it_is_not_finished(agent, exported):
    exported.say("cancel order 1002")
    exported.confirm()
    seen = StaffTask.objects.get().details
    StaffTask.objects.update(details=f"{seen}\nAnother payment failed.")
    assert refusal(finish(agent, details=seen)) == (409, "TASK_CHANGED")
    assert Action.objects.get().status == "requested"


def test_an_approval_does_not_pass_a_flag_that_was_raised_after_the_handoff(agent):
    chat = over_the_limit()
    Order.objects.filter(number="1004").update(flagged=True)
    agent.do(chat, "approve")
    chat.work()
    assert (Action.objects.get().rule, stored_order("1004").refunded) == ("ORDER_FLAGGED", 0)
