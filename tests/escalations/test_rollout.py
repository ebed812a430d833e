"""The share of customers that the agent serves, and the ceiling on anomalies."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from escalations.models import Escalation
from orders.models import Order
from support.conversations.handoff import Trigger
from support.models import Action, Mail, Policy
from support.policy.rollout import in_rollout
from support.policy.versions import change_policy
from tests.cast import Chat, identity
from tests.escalations.desk import Staff, at_once, case_of, handed_off, waiting


def served(percent, people):
    return {person for person in people if in_rollout(person, Policy(rollout_percent=percent))}


def test_the_share_is_close_to_the_percentage_and_raising_it_only_adds_people():
    people = [f"customer-{number}" for number in range(5000)]
    shares = [served(percent, people) for percent in (0, 10, 50, 100)]
    assert [len(share) for share in shares] == pytest.approx([0, 500, 2500, 5000], rel=0.1)
    assert shares[0] < shares[1] < shares[2] < shares[3]


def test_a_customer_gets_the_same_side_of_the_rollout_in_every_conversation(shop):
    percent = next(n for n in range(100) if len(served(n, ["c1", "c2"])) == 1)
    (inside,) = served(percent, ["c1", "c2"])
    (outside,) = {"c1", "c2"} - {inside}
    change_policy(actor=SYSTEM, rollout_percent=percent)
    for _ in range(2):
        assert "3 to 5 business days" in Chat(inside).say("how long does shipping take?")
        chat = Chat(outside)
        assert "specialist" in chat.say("how long does shipping take?")
        assert (case_of(chat).trigger, case_of(chat).summary) == (
            "rollout",
            "how long does shipping take?",
        )


def test_outside_the_rollout_nothing_is_read_or_proposed_and_the_button_is_no_handoff(shop):
    change_policy(actor=SYSTEM, rollout_percent=0)
    Chat("c1").say("cancel order 1002")
    Chat(None).say("hello")
    waiting("c2")
    assert list(Escalation.objects.values_list("trigger", flat=True)) == ["rollout"] * 3
    assert not Action.objects.exists()
    assert not Event.objects.filter(name__in=["message.read", "tool.read"]).exists()


def test_a_guest_who_turns_out_to_be_outside_the_rollout_gets_no_card(agent):
    percent, customer = max(
        (next(n for n in range(101) if served(n, [each])) - 1, each) for each in ("c1", "c2")
    )
    chat = next(guest for guest in iter(lambda: Chat(None), None) if served(percent, [guest.id]))
    change_policy(actor=SYSTEM, rollout_percent=percent)
    assert "e-mail address" in chat.say("cancel my order")
    chat.post("identity", identity=identity(customer))
    chat.work()
    assert (case_of(chat).trigger, Action.objects.count()) == ("rollout", 0)
    agent.do(chat, "hand-back")
    chat.work()
    assert chat.state["control"] == "agent"  # until they write again


@pytest.fixture
def ceiling_of_one(supervisor):
    User.objects.filter(username="sue").update(email="sue@example.com")
    change_policy(actor=SYSTEM, anomaly_ceiling=1)


def mode():
    return Policy.current().mode


def test_bad_data_for_one_customer_too_many_drops_the_mode_and_tells_supervisors(ceiling_of_one):
    Order.objects.filter(pk__in=["1001", "2002"]).update(
        delivered_at=timezone.now() + timedelta(days=9)
    )
    for _ in range(3):
        Chat("c1").say("where is order 1001")
    assert (mode(), Mail.objects.count()) == ("full", 0)
    Chat("c2").say("where is order 2002")
    handed_off(Trigger.ANOMALY, "c3")
    assert mode() == "approve"
    mail = Mail.objects.get()
    assert (mail.to, "for 2 customers" in mail.body) == ("sue@example.com", True)
    event = Event.objects.get(name="policy.ceiling_passed")
    assert event.data == {"customers": 2, "ceiling": 1}
    browser = Staff("supervisor").browser
    for page in ("/admin/dashboard/", "/admin/inbox/queue/"):
        assert "the mode dropped to approve" in browser.get(page).text


def test_guests_other_triggers_and_old_anomalies_do_not_count(ceiling_of_one):
    Policy.objects.update(saved_at=timezone.now() - timedelta(days=1))
    handed_off(Trigger.ANOMALY, "c1")
    Escalation.objects.update(opened_at=timezone.now() - timedelta(minutes=61))
    for _ in range(3):
        handed_off(Trigger.ANOMALY, None)
    handed_off(Trigger.FRAUD, "c2")
    handed_off(Trigger.ANOMALY, "c3")
    assert mode() == "full"


def test_raising_the_mode_again_starts_the_count_again(ceiling_of_one):
    for customer in ("c1", "c2"):
        handed_off(Trigger.ANOMALY, customer)
    assert Policy.current().lowered
    change_policy(actor=SYSTEM, mode="full")
    handed_off(Trigger.ANOMALY, "c3")
    assert (mode(), Policy.current().lowered) == ("full", False)
    handed_off(Trigger.ANOMALY, "c1")
    assert mode() == "approve"


@pytest.mark.parametrize("policy", [{"mode": "read-only"}, {"anomaly_ceiling": None}])
def test_the_ceiling_never_raises_a_mode_and_can_be_switched_off(ceiling_of_one, policy):
    before = change_policy(actor=SYSTEM, **policy)
    for customer in ("c1", "c2", "c3"):
        handed_off(Trigger.ANOMALY, customer)
    assert Policy.current() == before


def test_anomalies_at_the_same_moment_count_each_other_and_drop_the_mode_once(committed_shop):
    Staff("supervisor")
    change_policy(actor=SYSTEM, anomaly_ceiling=2)
    at_once(*(lambda c=c: handed_off(Trigger.ANOMALY, c) for c in ("c1", "c2", "c3")))
    assert (mode(), Event.objects.filter(name="policy.ceiling_passed").count()) == ("approve", 1)
