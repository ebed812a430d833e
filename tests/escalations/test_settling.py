"""What staff do settles the request that it answers, and no other."""

import pytest

from orders.models import Return
from support.models import Action
from tests.cast import Chat, api_for, store_data, stored_order
from tests.escalations.approvals import waits_for_approval
from tests.escalations.desk import said

A_MUG = "one of the mugs in order 1001 arrived broken, please refund it"
LAMP = "the lamp in order 1005 arrived broken, refund it"
CARRY_ON = "Shall we carry on"


def units(order, line=1, **more):
    return {"order": order, "items": [{"line": line}], "reason": "damaged"} | more


def act(staff, chat, tool, arguments, **more):
    answer = staff.within(chat, "actions", tool=tool, arguments=arguments, **more)
    assert answer.status_code == 202, answer.json()
    chat.work()


def hand_back(staff, chat):
    assert staff.do(chat, "hand-back").status_code == 200
    chat.work()
    return said(chat)[-1]


@pytest.mark.parametrize(
    ("request_", "tool", "arguments"),
    [
        (A_MUG, "issue_refund", units("1001")),
        (A_MUG, "issue_refund", units("1001", amount="5.00")),
        (A_MUG, "issue_refund", units("1001", items=[], amount="14.50")),
        (A_MUG, "initiate_return", units("1001")),
        ("return one mug from order 1001, I changed my mind", "initiate_return", units("1001")),
        ("I want a refund for a mug in order 1001", "issue_refund", units("1001")),
        ("I want a refund", "issue_refund", units("1001")),
        ("cancel order 1002", "cancel_order", {"order": "1002"}),
        ("change the address of order 1002", "cancel_order", {"order": "1002"}),
    ],
)
def test_the_agent_does_not_take_up_what_staff_have_dealt_with(
    chat, agent, request_, tool, arguments
):
    chat.say(request_)
    act(agent, chat, tool, arguments)
    before = stored_order(arguments["order"])
    assert CARRY_ON not in hand_back(agent, chat)
    chat.say("yes")
    assert (chat.proposal, stored_order(arguments["order"])) == (None, before)


def test_a_hand_back_before_the_refund_has_run_settles_it_too(chat, agent):
    chat.say(A_MUG)
    agent.within(chat, "actions", tool="issue_refund", arguments=units("1001"))
    assert CARRY_ON not in hand_back(agent, chat)


@pytest.mark.parametrize("arguments", [units("1005", line=2), units("1001")])
def test_a_request_for_something_else_is_taken_up_again(chat, agent, arguments):
    chat.say(LAMP)
    act(agent, chat, "issue_refund", arguments | {"amount": "5.00"})
    assert CARRY_ON in hand_back(agent, chat)
    assert "Refund $30.00 on order 1005?" in chat.say("yes")


@pytest.mark.parametrize("how", ["answer", "refund"])
def test_a_trace_that_staff_have_dealt_with_is_not_offered_again(supervisor, how):
    chat = Chat("c2")
    assert "Is that right?" in chat.say("order 2003 never arrived")
    if how == "answer":
        supervisor.within(chat, "messages", text="It is with your neighbour.")
    else:
        act(supervisor, chat, "issue_refund", units("2003", reason="missing"), waiver="Lost")
    assert CARRY_ON not in hand_back(supervisor, chat)


def test_a_refund_from_the_order_pane_closes_the_approval_that_waits_for_it(agent):
    chat = waits_for_approval(A_MUG)
    act(agent, chat, "issue_refund", units("1001"))
    assert (agent.queue("approvals"), agent.do(chat, "approve").status_code) == ([], 409)
    assert CARRY_ON not in hand_back(agent, chat)
    assert not any("didn't go through" in text for text in said(chat))
    assert stored_order("1001").refunded == 14.5


def test_an_approval_for_another_item_still_goes_through(agent):
    chat = waits_for_approval(LAMP)
    act(agent, chat, "issue_refund", units("1005", line=2))
    assert agent.do(chat, "approve").status_code == 200
    chat.work()
    assert stored_order("1005").refunded == 60


@pytest.mark.parametrize("after_commit", [True, False])
def test_one_request_made_in_two_conversations_is_paid_once(
    agent, django_capture_on_commit_callbacks, after_commit
):
    first, second = waits_for_approval(A_MUG), waits_for_approval(A_MUG)
    agent.do(first, "approve")
    with django_capture_on_commit_callbacks(execute=after_commit):
        first.work()
    assert agent.do(second, "approve").status_code == (409 if after_commit else 200)
    second.work()
    assert stored_order("1001").refunded == 14.5
    assert "has been dealt with since" in said(second)[-1]


def test_staff_close_the_card_that_waits_in_another_conversation(
    chat, agent, django_capture_on_commit_callbacks
):
    chat.say(A_MUG)
    with django_capture_on_commit_callbacks(execute=True):
        act(agent, Chat("c1"), "initiate_return", units("1001"))
    chat.say("yes")
    assert (chat.proposal, Return.objects.count(), stored_order("1001").refunded) == (None, 1, 0)


def test_a_refund_in_the_shops_own_system_during_the_handoff_settles_the_request(chat, agent):
    chat.say(A_MUG)
    agent.within(chat, "take-over")
    entry = store_data()["orders"][0] | {"refunded": "14.50"}
    api_for("shop").put("/api/v1/store/orders/1001/", entry, format="json")
    hand_back(agent, chat)
    assert "has been dealt with since" in chat.say("yes")
    assert chat.proposal is None


@pytest.mark.parametrize("hands_back_at_once", [False, True])
def test_staff_are_told_that_the_second_of_two_queued_refunds_was_not_paid(
    chat, agent, hands_back_at_once
):
    for order, amount in [("1001", "5.00"), ("1001", "4.00"), ("1005", "3.00")]:
        agent.within(chat, "actions", tool="issue_refund", arguments=units(order, amount=amount))
    if hands_back_at_once:
        assert agent.do(chat, "hand-back").status_code == 200
    chat.work()
    assert [action.status for action in Action.objects.all()] == ["done", "void", "done"]
    [unpaid] = agent.page(chat.id).context["desk"].decisions()
    assert unpaid.title == "Refund $4.00 on order 1001"
    assert "Nothing was paid for it" in agent.sees(chat)
    act(agent, chat, "issue_refund", units("1001", amount="4.00"))
    assert Action.objects.last().status == "done"
    assert "Nothing was paid for it" not in agent.sees(chat)
