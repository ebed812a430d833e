"""Staff tasks for what can only be requested."""

import pytest
from django.utils import timezone

from audit.trail.events import SYSTEM
from escalations.models import StaffTask
from orders.models import Order, PaymentMethod, Return
from orders.stores.builtin.returns import receive_return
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


def test_a_parcel_task_speaks_to_staff_in_the_shop_s_language(agent):
    chat = Chat("c2")
    chat.say("我的订单2003一直没到")
    assert "2003" in chat.say("是的")
    finding, address = StaffTask.objects.get().details.splitlines()
    assert finding.startswith("Order 2003 was due by")
    assert finding.isascii()
    assert address.startswith("They confirm the address: 9 Oak Road")


def test_an_approval_is_described_to_staff_and_not_to_the_customer(agent):
    Order.objects.get(number="1004").payments.update(provider="manual", method=None)
    chat = Chat("c1")
    chat.say("订单1004收到时已损坏，请退款")
    [decision] = agent.page(chat.id).context["desk"].decisions()
    assert decision.rows[-1] == ("Refund to the original payment method", "$80.00")


def test_a_refund_to_pay_is_written_out_for_staff_line_by_line(agent):
    chat = Chat("c2")
    chat.say("订单2004收到时已损坏，请退款")
    chat.confirm()
    details = StaffTask.objects.get().details
    assert details.splitlines() == [
        "Refund $30.00 on order 2004",
        "1 × Desk Lamp: $30.00",
        "Reason: It arrived damaged",
        "Refund to the original payment method: $30.00",
    ]
    assert f'class="why text" dir="auto">{details}<' in agent.sees(chat)


def test_lowering_a_refund_does_not_pass_such_a_flag_either(agent):
    chat = over_the_limit()
    Order.objects.filter(number="1004").update(flagged=True)
    assert refusal(agent.do(chat, "approve", amount="79.00"))[1] == "ORDER_FLAGGED"
    chat.work()
    assert (Action.objects.get().status, stored_order("1004").refunded) == ("suspended", 0)


def test_a_return_to_pay_for_tells_staff_the_amount(shop):
    chat = Chat("c2")
    chat.say("I want to return order 2004, I changed my mind")
    while not chat.proposal:
        assert chat.seen < 10
        chat.say("1")
    chat.confirm()
    goods = Return.objects.get()
    receive_return(goods=goods, actor=SYSTEM)
    details = StaffTask.objects.get().details
    assert details == f"Return {goods.code} has been received. Pay back $30.00."


def test_a_supervisor_refunds_a_lost_parcel_from_the_side_pane(agent, supervisor):
    chat = Chat("c2")
    assert 'data-dialog="refund" data-about="2003"' in supervisor.sees(chat)
    assert "If the parcel is lost" in supervisor.page(f"{chat.id}/refund", about="2003").text
    arguments = {"order": "2003", "items": [{"line": 1}], "reason": "missing"}
    lost = {"tool": "issue_refund", "arguments": arguments, "waiver": "UPS says so"}
    assert agent.within(chat, "actions", **lost).status_code == 409
    assert supervisor.within(chat, "actions", **lost).status_code == 202
    chat.work()
    assert stored_order("2003", "c2").refunded == 80
