"""What a handoff leaves for staff, and what the customer is told."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from escalations.models import Escalation, Hours, Presence, Priority
from orders.models import Order
from support.conversations.handoff import Trigger
from support.models import CustomerContext
from tests.cast import Chat
from tests.escalations.desk import case_of, handed_off, over_the_limit, said, waiting


def place(chat):
    return chat.api.get(f"{chat.url}queue/").json()


def come_online(staff):
    staff.api.post("/api/v1/inbox/availability/", {"available": True}, format="json")


def test_the_package_holds_the_request_the_proof_the_rule_the_action_and_raw_results(agent):
    chat = over_the_limit()
    [listed] = agent.api.get(f"/api/v1/escalations/?conversation={chat.id}").json()["results"]
    assert (listed["trigger"], listed["summary"]) == ("policy_limit", "Refund $80.00 on order 1004")

    agent.do(chat, "claim")
    detail = agent.api.get(f"/api/v1/escalations/{listed['id']}/").json()
    package = detail["package"]
    assert "arrived torn" in package["request"]
    assert package["customer"]["verification"] == "jwt"
    assert (package["rule"], package["orders"]) == ("refund_per_order", ["1004"])
    assert package["action"]["items"] == ["1 × Wool Throw"]
    assert package["tasks"][0]["workflow"] == "refund"
    assert package["judgement"]
    lookup = next(step for step in detail["steps"] if step["tool"] == "list_orders")
    assert "1004" in [order["number"] for order in lookup["raw"]["result"]]
    assert detail["steps"][-1]["name"] == "conversation.handed_off"


def test_the_package_says_what_was_refused_before_they_asked_for_a_person(agent):
    chat = Chat("c1")
    chat.say("cancel order 1003")
    chat.say("I want to talk to a human")
    package = case_of(chat).package
    assert package["request"] == "cancel order 1003"
    assert "shipped" in package["tried"][0]


def test_a_second_handoff_is_not_described_by_the_first(agent):
    chat = Chat("c1")
    chat.say("cancel order 1003")
    chat.say("I want to talk to a human")
    agent.do(chat, "hand-back")
    chat.post("person")
    assert (case_of(chat).package["tried"], case_of(chat).package["request"]) == ([], "")


def test_what_they_write_first_after_pressing_the_button_becomes_the_summary(shop):
    chat = waiting(None)
    for text in ["me@example.org", "My lamp\nflickers", "Hello?"]:
        chat.send(text)
    assert case_of(chat).summary == "My lamp flickers"


def test_the_customer_is_told_what_needs_approval_but_not_the_limit(shop):
    message = said(over_the_limit())[-1]
    assert "specialist" in message
    assert "Refund $80.00 on order 1004" in message
    assert "50" not in message


@pytest.mark.parametrize("trigger", ["fraud", "anomaly", "tool_failure", "account_security"])
def test_a_suspicion_or_a_fault_reads_like_any_other_handoff(agent, trigger):
    come_online(agent)
    plain = waiting()
    told = said(plain)
    agent.do(plain, "claim")
    assert said(handed_off(Trigger(trigger), rule="ORDER_FLAGGED", detail="Stolen card")) == told


def test_a_safety_handoff_names_the_emergency_services_first(shop):
    assert "emergency services" in said(handed_off(Trigger.SAFETY))[0].splitlines()[0]


def test_a_guest_is_asked_for_an_address_which_proves_nothing(agent):
    guest = waiting(None)
    assert guest.state["messages"][-1]["extra"]["form"] == "email"
    assert case_of(guest).package["customer"]["verification"] == "unverified"
    guest.send("It's ada@example.com")
    context = CustomerContext.objects.get(pk=guest.id)
    assert (context.email, context.customer) == ("ada@example.com", "")
    assert "Unverified" in agent.sees(guest)
    assert "Order 1004" not in agent.sees(guest)


def test_a_cancellation_goes_ahead_of_those_who_waited_longer(agent):
    first, refund, cancelling = waiting("c2"), over_the_limit(), Chat("c1")
    cancelling.say("cancel order 1002")
    cancelling.post("person")
    last = waiting("c3")
    chats = [cancelling, refund, first, last]
    assert agent.queue() == [chat.id for chat in chats]
    assert [place(chat)["position"] for chat in chats] == [1, 2, 3, 4]


def test_a_cancellation_is_urgent_also_when_it_was_what_stopped_the_agent(chat):
    Order.objects.filter(number="1002").update(flagged=True)
    chat.say("cancel order 1002")
    assert (case_of(chat).trigger, case_of(chat).priority) == ("fraud", Priority.URGENT)


def test_the_wait_follows_the_queue_and_who_is_at_work(agent, colleague):
    first, _, third = waiting("c1"), waiting("c2"), waiting("c3")
    assert "Nobody is online" in place(third)["wait"]
    come_online(agent)
    assert place(third) == {"position": 3, "wait": "The wait is about 15 minutes."}
    come_online(colleague)
    assert place(third)["wait"] == "The wait is about 10 minutes."
    agent.do(first, "claim")
    assert place(third) == {"position": 2, "wait": "The wait is about 5 minutes."}
    assert place(first)["position"] is None
    colleague.api.post("/api/v1/inbox/availability/", {"available": False}, format="json")
    assert place(third)["wait"] == "The wait is about 10 minutes."
    Presence.objects.update(seen_at=timezone.now() - timedelta(minutes=2))
    assert "Nobody is online" in place(third)["wait"]


def test_the_wait_learns_how_long_a_case_takes(agent):
    earlier = waiting()
    agent.do(earlier, "claim")
    Escalation.objects.update(claimed_at=timezone.now() - timedelta(minutes=11, seconds=30))
    agent.do(earlier, "resolve")
    assert place(waiting("c2"))["wait"] == "The wait is about 12 minutes."


def test_the_place_in_the_queue_needs_the_conversations_own_token(shop):
    ada, ben = waiting("c1"), waiting("c2")
    assert ben.api.get(f"{ada.url}queue/").status_code == 404


def test_outside_opening_hours_the_agent_answers_and_only_a_handoff_mentions_them(shop):
    tokyo = ZoneInfo("Asia/Tokyo")
    today = timezone.now().astimezone(tokyo).date()
    holidays = "\n".join(str(today + timedelta(days=n)) for n in range(2))
    week = {"saturday": "09:00-17:00", "sunday": "09:00-17:00"}
    Hours.objects.create(pk=1, always_open=False, time_zone="Asia/Tokyo", holidays=holidays, **week)
    chat = Chat("c1")
    answer = chat.say("where is order 1003?")
    assert "1Z1003" in answer
    assert "09:00" not in answer

    chat.post("person")
    opens = today + timedelta(days=2)
    assert f"09:00 (Asia/Tokyo) on {opens:%A, %B} {opens.day}" in said(chat)[-1]
    assert f"{case_of(chat).due_at.astimezone(tokyo):%F %H:%M}" == f"{opens} 10:00"


def test_a_fourth_escalation_joins_the_others_and_comes_out_when_one_closes(agent):
    ada = [waiting("c1") for _ in range(5)]
    ben = waiting("c2")
    assert agent.queue() == [chat.id for chat in [*ada[:3], ben]]
    assert all(chat.id in agent.page("queue").text for chat in ada)
    assert place(ben)["position"] == 4
    agent.do(ada[0], "resolve")
    assert agent.queue() == [chat.id for chat in [*ada[1:4], ben]]


def test_guests_who_type_a_customers_address_are_grouped_apart_from_that_customer(agent):
    guests = [waiting(None) for _ in range(4)]
    assert len(agent.queue()) == 4
    for guest in guests:
        guest.send("ADA@example.com")
    ada = waiting("c1")
    assert agent.queue() == [chat.id for chat in [*guests[:3], ada]]


def test_staff_read_why_an_action_is_held_in_their_own_language(chat):
    assert "专员" in chat.say("订单1004的毯子到货就是破的，我要退款")
    assert "The limit is $50.00" in case_of(chat).package["detail"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("jo@example.org.", "jo@example.org"),
        ("It was for sam@example.org, and my e-mail is jo@example.org", "jo@example.org"),
        ("我的邮箱是jo@example.org", "jo@example.org"),
        ("I bought the voucher for my ex, sam@example.org", ""),
        ("did you write to sam@example.org?", ""),
        ("Please don't email me at jo@work.example, my boss reads it", ""),
    ],
)
def test_only_a_guest_s_own_address_is_kept_and_they_are_told(shop, text, kept):
    chat = waiting(None)
    chat.send(text)
    assert case_of(chat).conversation.context.email == kept
    assert (f"we'll write to {kept}" in said(chat)[-1]) == bool(kept)


def test_an_address_by_itself_does_not_replace_a_guest_s_own(shop):
    chat = waiting(None)
    for text, kept in [
        ("jo@a.example", "jo"),
        ("sam@a.example", "jo"),
        ("my email is al@a.example", "al"),
    ]:
        chat.send(text)
        assert case_of(chat).conversation.context.email == f"{kept}@a.example"
