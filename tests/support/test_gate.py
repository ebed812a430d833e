"""The gate's own checks, hooks, and a store that misbehaves."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from audit.models import Event
from audit.trail.events import AGENT, personal_part
from orders.errors import Category, Refusal
from orders.models import Order, Refund
from orders.stores.builtin.store import BuiltinStore
from support.conversations.changes import with_context
from support.conversations.lease import Lease
from support.conversations.sweeper import follow_up, sweep
from support.models import Action, Conversation, Policy
from support.tools import gate
from support.tools.hooks import Hook
from support.tools.reads import get_order
from tests.cast import Chat, stored_order
from tests.gate_driver import GateDriver

pytestmark = pytest.mark.usefixtures("shop")

MUG = "one mug in order 1001 arrived broken, I want a refund"
OUTAGE = Refusal("STORE_UNAVAILABLE", "down", Category.TRANSIENT)


class Killed(BaseException):
    """Like a kill signal, nothing in the product catches it."""


def trigger():
    event = Event.objects.get(name="conversation.handed_off")
    return event.data["trigger"], event.rule


def read_order(chat, arguments, tools=("get_order",)):
    caller = gate.Caller(with_context().get(pk=chat.id), AGENT, Policy.current(), tools)
    with pytest.raises(Refusal) as refused:
        gate.read(caller, get_order, arguments)
    assert Event.objects.filter(name="tool.refused", rule=refused.value.code).exists()
    return refused.value.as_data()


def test_a_tool_outside_the_tasks_set_is_denied(chat):
    error = read_order(chat, {"order": "1001"}, tools=[])
    assert (error["code"], error["category"], error["retryable"]) == (
        "TOOL_NOT_ALLOWED",
        "permission",
        False,
    )


def test_identity_cannot_come_from_arguments(chat):
    assert read_order(chat, {"order": "2001", "customer": "c2"})["code"] == "INVALID_ARGUMENTS"


def test_a_guest_is_denied():
    assert read_order(Chat(None), {"order": "1001"})["code"] == "SIGN_IN_REQUIRED"


def test_a_frozen_agent_is_denied(chat):
    chat.post("person")
    assert read_order(chat, {"order": "1001"})["code"] == "NOT_IN_CONTROL"


def test_a_write_without_the_consent_that_its_level_needs_does_not_run():
    assert (
        GateDriver("c1").attempt("cancel_order", {"order": "1002"}, confirmed=False)
        == "NOT_CONFIRMED"
    )
    assert stored_order("1002").status == "paid"


class NoMugRefunds(Hook):
    def before(self, call):
        if call.stage == "perform" and call.quote.items[0].sku.startswith("MUG"):
            raise Refusal("NO_MUGS", "Mugs are refunded in the shop.")


class Suspicious(Hook):
    def after(self, call, result):
        if call.stage == "perform":
            raise Refusal("ODD", "That looked odd.")


def test_a_shops_hook_can_veto_a_write(chat, settings):
    settings.HOOKS = [f"{__name__}.NoMugRefunds"]
    chat.say(MUG)
    assert "Mugs are refunded in the shop." in chat.confirm()
    assert not Refund.objects.exists()


def test_a_veto_after_a_write_keeps_its_record_and_hands_off(chat, settings):
    settings.HOOKS = [f"{__name__}.Suspicious"]
    chat.say(MUG)
    assert "has been refunded" in chat.confirm()
    assert (Action.objects.get().status, trigger()) == ("done", ("anomaly", "hook"))


@pytest.mark.parametrize(("failures", "control"), [(2, "agent"), (99, "waiting")])
def test_a_read_is_tried_three_times(chat, monkeypatch, failures, control):
    real, calls = BuiltinStore.get_cart, []

    def flaky(*arguments):
        calls.append(1)
        if len(calls) <= failures:
            raise OUTAGE
        return real(*arguments)

    monkeypatch.setattr(BuiltinStore, "get_cart", flaky)
    chat.say("show my cart")
    assert (len(calls), chat.state["control"]) == (3, control)


def test_a_call_past_its_timeout_is_a_transient_error():
    store = BuiltinStore()
    with pytest.raises(Refusal) as refused, store.deadline(0):
        store.get_order("c1", "1001")
    assert refused.value.retryable


@pytest.mark.parametrize(
    ("corrupt", "rule"),
    [
        (lambda order: None, "schema"),
        (lambda order: order.model_dump(exclude={"status"}), "schema"),
        (lambda order: order.model_dump() | {"tax": "-3"}, "range"),
        (lambda order: order.model_copy(update={"customer": "c2"}), "another_owner"),
        (lambda order: order.model_copy(update={"discount": Decimal(900)}), "discount_above_price"),
        (
            lambda order: order.model_copy(
                update={"placed_at": timezone.now() + timedelta(days=9)}
            ),
            "dates_out_of_order",
        ),
    ],
)
def test_a_result_that_cannot_be_right_reaches_no_customer(chat, monkeypatch, corrupt, rule):
    bad = corrupt(stored_order("1003"))
    monkeypatch.setattr(BuiltinStore, "list_orders", lambda *_: [bad])
    assert "1Z1003" not in chat.say("where is order 1003")
    assert trigger() == ("anomaly", rule)


def test_a_flagged_order_goes_to_staff_without_a_word_of_suspicion(chat):
    Order.objects.filter(pk="1002").update(flagged=True)
    reply = chat.say("cancel order 1002")
    assert trigger()[0] == "fraud"
    assert not {"fraud", "flagged"} & set(reply.lower().split())


def perform_then(monkeypatch, error, *, really=True):
    real, calls = BuiltinStore.perform, []

    def perform(*arguments):
        calls.append(1)
        if really:
            real(*arguments)
        raise error

    monkeypatch.setattr(BuiltinStore, "perform", perform)
    return calls


def test_a_lost_answer_is_looked_up_and_not_sent_again(chat, monkeypatch):
    calls = perform_then(monkeypatch, OUTAGE)
    chat.say(MUG)
    assert "$14.50 has been refunded" in chat.confirm()
    assert (len(calls), Refund.objects.count()) == (1, 1)


def test_a_write_that_cannot_be_found_is_unknown_and_keeps_its_order_reserved(chat, monkeypatch):
    calls = perform_then(monkeypatch, OUTAGE, really=False)
    chat.say(MUG)
    assert "refunded" not in chat.confirm()
    follow_up()
    assert (len(calls), Action.objects.get().status) == (1, "unknown")
    assert trigger() == ("tool_failure", "outcome_unknown")
    again = Chat()
    again.say(MUG)
    assert "still checking an earlier change" in again.confirm()


def test_a_worker_killed_just_after_paying_leaves_one_payment_and_a_receipt(chat, monkeypatch):
    """Field fault 7."""
    calls = perform_then(monkeypatch, Killed)
    chat.say(MUG)
    with pytest.raises(Killed):
        chat.confirm()
    long_ago = timezone.now() - timedelta(minutes=1)
    Conversation.objects.update(lease_until=long_ago)
    Action.objects.update(started_at=long_ago)
    chat.work()
    assert "$14.50 has been refunded" in chat.state["messages"][-1]["text"]
    assert (len(calls), Refund.objects.count(), chat.state["busy"]) == (1, 1, False)


def test_only_one_worker_holds_a_lease(chat):
    chat.send("hello")
    assert Lease.take(chat.id) is not None
    chat.work()
    assert len(chat.state["messages"]) == 1


def test_a_message_that_keeps_killing_workers_goes_to_staff(chat):
    chat.send("hello")
    for _ in range(4):
        Lease.take(chat.id)
        Conversation.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    chat.work()
    assert trigger() == ("tool_failure", "internal_error")


def test_a_bug_in_a_turn_goes_to_staff(chat, monkeypatch):
    monkeypatch.setattr(BuiltinStore, "get_cart", lambda *_: 1 / 0)
    assert "specialist" in chat.say("show my cart")
    assert (trigger(), chat.state["busy"]) == (("tool_failure", "internal_error"), False)


def test_a_silent_conversation_closes_and_writing_reopens_it(chat):
    chat.say("hello")
    Conversation.objects.update(active_at=timezone.now() - timedelta(hours=25))
    sweep()
    assert chat.state["control"] == "closed"
    assert "1Z1003" in chat.say("where is order 1003")
    assert chat.state["control"] == "agent"


def test_a_read_that_repeats_the_last_is_stored_once_and_still_shows_its_result(chat):
    for text in ("where is order 1003?", "where is order 1002?", "cancel order 1002"):
        chat.say(text)
    chat.confirm()
    chat.say("where is order 1002?")
    reads = list(Event.objects.filter(name="tool.read", tool="list_orders").order_by("id"))
    assert [bool(read.content_hash) for read in reads] == [True, False, False, True]
    shown = [{o["number"]: o["status"] for o in personal_part(read)["result"]} for read in reads]
    assert [orders["1002"] for orders in shown] == ["paid", "paid", "paid", "cancelled"]
