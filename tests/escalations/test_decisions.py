"""Approvals, the side panel's actions, and staff tasks."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.models import F

from audit.trail.events import SYSTEM, personal_part
from escalations.models import StaffTask
from escalations.queue.sweeper import sweep
from orders.models import Order, Parcel, Return
from orders.stores.builtin import fulfilment, returns
from orders.stores.builtin.store import BuiltinStore
from support.models import Action
from support.policy.versions import change_policy
from tests.cast import Chat, stored_order
from tests.escalations.desk import Staff, case_of, events, over_the_limit, refusal, said, waiting

THROW = {"order": "1004", "items": [{"line": 1}], "reason": "damaged"}


def finish(staff, task, **body):
    return staff.api.post(f"/api/v1/tasks/{task.id}/finish/", body, format="json")


def test_approving_runs_the_refund_and_keeps_the_conversation_with_the_approver(agent, colleague):
    chat = over_the_limit()
    colleague.do(chat, "claim")
    assert agent.queue("approvals") == [chat.id]
    assert agent.do(chat, "approve").status_code == 200
    assert chat.state["busy"]
    chat.work()
    sweep()
    assert stored_order("1004").refunded == 80
    assert (chat.state["control"], case_of(chat).owner) == ("staff", agent.user)
    assert events(chat, "action.approved")[0].actor == "sam"
    assert agent.queue("approvals") == []


def test_one_click_approves_tells_the_customer_and_then_hands_back(committed_shop):
    chat = over_the_limit()
    Staff().do(chat, "approve", hand_back=True)
    assert chat.state["control"] == "staff"
    chat.work()
    assert chat.state["control"] == "agent"
    assert "$80.00 has been refunded" in said(chat)[-2]


def test_an_approved_action_that_the_rules_void_stays_with_staff_who_see_why(agent):
    change_policy(actor=SYSTEM, mode="approve")
    chat = Chat("c1")
    chat.say("cancel order 1002")
    chat.confirm()
    agent.do(chat, "approve", hand_back=True)
    order = Order.objects.get(number="1002")
    fulfilment.ship_order(order=order, carrier="UPS", tracking="1Z", actor=SYSTEM)
    chat.work()
    sweep()
    assert (chat.state["control"], stored_order("1002").refunded) == ("staff", 0)
    assert case_of(chat).waiting_since is not None
    [decision] = agent.page(chat.id).context["desk"].decisions()
    assert (decision.action.status, "shipped" in decision.why) == ("void", True)


def test_a_message_sent_while_the_action_runs_stops_the_hand_back(agent):
    chat = over_the_limit()
    agent.do(chat, "approve", hand_back=True)
    chat.say("And another thing")
    sweep()
    assert (chat.state["control"], stored_order("1004").refunded) == ("staff", 80)


def test_an_approval_fails_if_the_customer_has_written_since_and_claims_nothing(agent):
    chat = over_the_limit()
    seen = chat.seen
    chat.send("Wait, I'll keep it")
    assert refusal(agent.do(chat, "approve", seen=seen)) == (409, "CUSTOMER_WROTE")
    assert (Action.objects.get().status, case_of(chat).owner) == ("suspended", None)
    assert events(chat, "staff.refused")[0].rule == "CUSTOMER_WROTE"


def test_a_withdrawn_request_cannot_be_approved(agent):
    chat = over_the_limit()
    chat.post(f"actions/{Action.objects.get().id}/decline")
    assert refusal(agent.do(chat, "approve")) == (409, "ACTION_CLOSED")


def test_each_role_has_its_own_limit(agent, supervisor):
    change_policy(actor=SYSTEM, agent_approves=79, supervisor_approves=80)
    chat = over_the_limit()
    assert "You can approve up to $79.00" in agent.sees(chat)
    assert refusal(agent.do(chat, "approve")) == (403, "APPROVAL_LIMIT")
    assert supervisor.do(chat, "approve").status_code == 200


def test_a_refund_over_the_limit_cannot_be_made_in_pieces(agent):
    change_policy(actor=SYSTEM, agent_approves=50)
    chat = waiting()
    piece = {"tool": "issue_refund", "arguments": THROW | {"items": [], "amount": "40.00"}}
    assert agent.within(chat, "actions", **piece).status_code == 202
    assert refusal(agent.within(chat, "actions", **piece)) == (403, "APPROVAL_LIMIT")
    chat.work()
    assert refusal(agent.within(chat, "actions", **piece)) == (403, "APPROVAL_LIMIT")
    assert stored_order("1004").refunded == 40


def test_in_read_only_mode_an_approval_is_refused_and_the_request_is_kept(agent):
    chat = over_the_limit()
    change_policy(actor=SYSTEM, mode="read-only")
    assert refusal(agent.do(chat, "approve")) == (409, "READ_ONLY")
    assert Action.objects.get().status == "suspended"


def test_a_lowered_refund_pays_that_amount_and_the_agent_does_not_bring_it_up_again(agent):
    chat = over_the_limit()
    assert refusal(agent.do(chat, "approve", amount="80.01")) == (400, "NOT_LOWER")
    assert agent.do(chat, "approve", amount="0").status_code == 400
    agent.do(chat, "approve", amount="30.00", hand_back=True)
    chat.work()
    sweep()
    chat.work()
    assert stored_order("1004").refunded == 30
    assert "$30.00 of the $80.00" in said(chat)[-3]
    assert said(chat)[-1].endswith("anything else I can help with?")


def test_a_rejected_action_never_runs_and_the_customer_hears_why(agent):
    chat = over_the_limit()
    agent.do(chat, "reject", text="Please send a photo first.")
    assert refusal(agent.do(chat, "approve")) == (409, "ACTION_CLOSED")
    chat.work()
    assert stored_order("1004").refunded == 0
    assert "wasn't approved" in said(chat)[-2]
    assert said(chat)[-1] == "Please send a photo first."


def test_only_a_supervisor_with_a_reason_waives_the_return_window(agent, supervisor):
    chat = Chat("c1")
    chat.say("The headphones in order 1006 are broken, I want a refund")
    chat.say("Ask for an exception")
    assert refusal(agent.do(chat, "approve", waiver="Loyal")) == (403, "SUPERVISOR_NEEDED")
    assert refusal(supervisor.do(chat, "approve")) == (400, "REASON_NEEDED")
    supervisor.do(chat, "approve", waiver="A known fault")
    chat.work()
    assert Action.objects.get().status == "done"
    assert personal_part(events(chat, "action.approved")[0])["text"] == "A known fault"


@pytest.mark.parametrize(("happened", "status"), [(True, "done"), (False, "failed")])
def test_staff_settle_an_action_whose_answer_was_lost(agent, monkeypatch, happened, status):
    def lose_the_answer(*_):
        raise TimeoutError

    monkeypatch.setattr(BuiltinStore, "perform", lose_the_answer)
    chat = over_the_limit()
    agent.do(chat, "approve", hand_back=True)
    chat.work()
    sweep()
    assert agent.queue("approvals") == [chat.id]
    assert "It did not happen" in agent.sees(chat)
    agent.do(chat, "settle", happened=happened)
    assert Action.objects.get().status == status
    assert agent.do(chat, "hand-back").status_code == 200


def test_a_refund_from_the_side_panel_is_quoted_first_and_made_once(agent, chat):
    request = {"tool": "issue_refund", "arguments": THROW}
    assert agent.within(chat, "quotes", **request).json()["amount"] == "80.00"
    assert (chat.state["control"], Action.objects.count()) == ("agent", 0)
    assert refusal(agent.within(chat, "actions", amount="70", **request)) == (409, "QUOTE_CHANGED")
    client_id = uuid4()
    for _ in range(2):
        sent = agent.within(chat, "actions", client_id=client_id, amount="80.00", **request)
        assert sent.status_code == 202
        chat.work()
    assert (stored_order("1004").refunded, Action.objects.get().approver) == (80, "sam")


def test_staff_cancel_an_order_and_start_a_return(agent, chat):
    agent.within(chat, "actions", tool="cancel_order", arguments={"order": "1002"})
    agent.within(chat, "actions", tool="initiate_return", arguments=THROW)
    chat.work()
    assert (stored_order("1002").status, len(stored_order("1004").returns)) == ("cancelled", 1)


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("cancel_order", {"order": "1003"}, "ORDER_ALREADY_SHIPPED"),
        ("cancel_order", {"order": "2001"}, "ORDER_NOT_FOUND"),
        ("cancel_order", {"order": ["1002"]}, "INVALID_ARGUMENTS"),
        ("issue_refund", THROW | {"amount": "80.01"}, "AMOUNT_EXCEEDS_PAID"),
        ("issue_refund", THROW | {"order": "1006"}, "RETURN_WINDOW_EXPIRED"),
        ("update_account", {"name": "Eve"}, "INVALID"),
    ],
)
def test_the_side_panel_meets_the_same_gate_as_the_agent(agent, chat, tool, arguments, code):
    response = agent.within(chat, "actions", tool=tool, arguments=arguments, waiver="Please")
    assert response.json()["code"] == code
    assert (chat.state["control"], Action.objects.count()) == ("agent", 0)


def test_staff_cannot_act_on_an_order_for_a_guest(supervisor):
    response = supervisor.within(waiting(None), "actions", tool="issue_refund", arguments=THROW)
    assert refusal(response) == (403, "SIGN_IN_REQUIRED")


def test_finishing_a_payout_marks_it_paid_once_and_tells_the_customer(agent):
    chat = Chat("c2")
    chat.say("The lamp in order 2004 arrived broken, I want a refund")
    chat.confirm()
    assert agent.queue("tasks") == [chat.id]
    assert stored_order("2004", "c2").refunds[0].pending

    task = StaffTask.objects.get()
    assert finish(agent, task).status_code == 200
    assert refusal(finish(agent, task)) == (409, "TASK_CLOSED")
    assert not stored_order("2004", "c2").refunds[0].pending
    assert "refund of $30.00 for order 2004" in said(chat)[-1]
    assert (chat.state["control"], Action.objects.get().status) == ("agent", "done")
    assert agent.queue("tasks") == []


def test_a_payout_for_a_received_return_is_finished_the_same_way(agent):
    chat = Chat("c2")
    agent.within(chat, "actions", tool="initiate_return", arguments=THROW | {"order": "2004"})
    chat.work()
    returns.receive_return(goods=Return.objects.get(), actor=SYSTEM)
    finish(agent, StaffTask.objects.get())
    assert not stored_order("2004", "c2").refunds[0].pending
    assert "paid your refund" in said(chat)[-1]


def test_a_traced_parcel_is_reported_without_taking_over(agent):
    chat = Chat("c2")
    chat.say("Order 2003 is late and still hasn't arrived")
    chat.say("Yes, that's right")
    finish(agent, StaffTask.objects.get(), text="It is at the depot.")
    assert (said(chat)[-1], chat.state["control"]) == ("It is at the depot.", "agent")
    assert [m.private for m in StaffTask.objects.get().conversation.messages.all()][-2:] == [1, 1]


def test_staff_learn_of_their_limit_before_they_are_asked_to_confirm(agent, supervisor):
    chat, desk = waiting("c2"), {"tool": "cancel_order", "arguments": {"order": "2005"}}
    assert refusal(agent.within(chat, "quotes", **desk)) == (403, "APPROVAL_LIMIT")
    assert supervisor.within(chat, "quotes", **desk).json()["amount"] == "1200.00"


def test_a_refund_asked_for_in_time_can_be_lowered_after_the_window_has_ended(agent):
    chat = over_the_limit()
    Action.objects.update(created_at=F("created_at") - timedelta(days=30))
    dates = ["placed_at", "shipped_at", "delivered_at"]
    earlier = {name: F(name) - timedelta(days=30) for name in dates}
    Order.objects.filter(number="1004").update(**earlier)
    Parcel.objects.filter(order="1004").update(**{name: earlier[name] for name in dates[1:]})
    assert agent.do(chat, "approve", amount="60.00").status_code == 200
    chat.work()
    assert stored_order("1004").refunded == 60


def test_staff_are_refused_in_their_own_language_and_not_the_customer_s(agent):
    chat = Chat("c1")
    chat.say("订单1004收到时已损坏，请退款")
    refused = [agent.do(chat, "approve", seen=0), agent.do(chat, "hand-back")]
    refused.append(agent.do(chat, "approve", waiver="why not"))
    change_policy(actor=SYSTEM, agent_approves=10)
    refused.append(agent.do(chat, "approve"))
    change_policy(actor=SYSTEM, mode="read-only")
    refused.append(agent.do(chat, "approve"))
    assert len({answer.json()["code"] for answer in refused}) == 5
    assert [a.json()["message"] for a in refused if not a.json()["message"].isascii()] == []
