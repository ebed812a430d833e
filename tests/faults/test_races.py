"""Real threads and commits, held at the points where they could get in each other's way."""

import threading
import time
from contextlib import suppress
from functools import partial
from uuid import UUID

import pytest
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from escalations.queue import ownership
from escalations.staff.roles import ensure_account
from orders.errors import Refusal
from orders.imports.store_file import StoreFile
from orders.models import Order, Refund, Transfer, Variant
from orders.payments import transfers
from orders.stores.builtin import fulfilment, store
from support.agent import worker
from support.conversations import customer
from support.models import Action, Conversation
from support.policy.versions import change_policy
from support.tools import actions, runner
from support.uploads.files import load_store
from tests.cast import HOME, Chat, days_ago, stored_order
from tests.faults.chaos.customers import CENTS, plan_visits, store_for
from tests.faults.threads import STUCK, together
from tests.gate_driver import GateDriver
from tests.servers import wait_for
from tests.stripe_server import StripeServer

pytestmark = pytest.mark.usefixtures("committed_shop")

KETTLE = "the kettle in order 1005 arrived broken, refund it"
LAMP = "the lamp in order 1005 arrived broken, refund it"
MUG = "one mug in order 1001 arrived broken, refund it"
LINGER = 0.3


@pytest.fixture
def before(monkeypatch):
    """Runs `pause` each time that a step of the product is about to."""

    def patch(owner, name, pause):
        step = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: (pause(), step(*a, **k))[1])

    return patch


def meet(threads):
    """Outside a lock: none goes on until all have arrived."""
    return threading.Barrier(threads, timeout=STUCK).wait


def linger():
    """Between a check and its write: waits for a second thread, which only a lock keeps out."""
    barrier = threading.Barrier(2, timeout=LINGER)

    def wait():
        with suppress(threading.BrokenBarrierError):
            barrier.wait()

    return wait


def confirmed(request, customer_id="c1"):
    chat = Chat(customer_id)
    chat.say(request)
    assert chat.post(f"actions/{chat.proposal['id']}/confirm").status_code == 202
    return chat


def race_to_reserve(chats, before, monkeypatch):
    """Both have passed the gate's first look at the limits before either reserves its amount."""
    before(runner, "_commit_intent", meet(2))
    before(actions, "move", linger())
    together(*(chat.work for chat in chats))
    monkeypatch.undo()
    for chat in chats:
        chat.work()  # as the sweeper would, for one that had to wait for the order


def outcomes(**only):
    return sorted(Action.objects.filter(**only).values_list("status", "rule"))


def receipts(*chats):
    messages = [message for chat in chats for message in chat.state["messages"]]
    return [message["author"] for message in messages if "has been refunded" in message["text"]]


def test_twenty_confirmations_and_twenty_workers_at_once_pay_once(before):
    chat = Chat()
    chat.say(MUG)
    press = partial(chat.post, f"actions/{chat.proposal['id']}/confirm")
    before(customer, "changing", meet(20))
    before(actions, "move", linger())
    assert {answer.status_code for answer in together(*[press] * 20)} == {202}
    before(worker.Lease, "take", meet(20))
    together(*[chat.work] * 20)
    steps = Event.objects.filter(name__startswith="action.").order_by("id")
    assert [step.name.removeprefix("action.") for step in steps] == [
        "proposed",
        "confirmed",
        "running",
        "done",
    ]
    assert (Refund.objects.count(), receipts(chat)) == (1, ["agent"])


def test_two_conversations_refunding_one_item_pay_for_it_once(before, monkeypatch):
    change_policy(actor=SYSTEM, refund_per_order=1000)  # so that no limit is what stops it
    chats = [confirmed(KETTLE), confirmed(KETTLE)]
    race_to_reserve(chats, before, monkeypatch)
    assert [status for status, _ in outcomes()] in (["done", "void"], ["done", "failed"])
    assert (stored_order("1005").refunded, receipts(*chats)) == (30, ["agent"])


def test_two_conversations_refunding_one_order_share_its_limit(before, monkeypatch):
    race_to_reserve([confirmed(KETTLE), confirmed(LAMP)], before, monkeypatch)
    assert outcomes() == [("done", ""), ("suspended", "refund_per_order")]
    assert stored_order("1005").refunded == 30


def test_refunds_on_different_orders_share_the_customers_limit(before, monkeypatch):
    change_policy(actor=SYSTEM, refund_per_customer=40)
    race_to_reserve([confirmed(KETTLE), confirmed(MUG)], before, monkeypatch)
    assert outcomes() == [("done", ""), ("suspended", "refund_per_customer")]
    assert Refund.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "expected"),
    [("cancel", ("cancelled", "done", 1, 0)), ("ship", ("shipped", "failed", 0, 1))],
)
def test_of_a_cancellation_and_a_shipment_only_the_first_happens(before, first, expected):
    chat, order = confirmed("cancel order 1002"), Order.objects.get(pk="1002")
    both_ready, first_has_checked = meet(2), threading.Event()

    def start(name):
        both_ready()
        assert name == first or first_has_checked.wait(STUCK)

    def let_the_other_try():
        first_has_checked.set()
        time.sleep(LINGER)

    def ship():
        start("ship")
        with suppress(Refusal):
            fulfilment.ship_order(order=order, carrier="UPS", tracking="1Z", actor=SYSTEM)

    before(store.BuiltinStore, "perform", partial(start, "cancel"))
    about_to_write = {"cancel": (store, "apply_write"), "ship": (fulfilment, "require_live")}
    before(*about_to_write[first], let_the_other_try)
    together(chat.work, ship)
    order.refresh_from_db()
    parcels = order.parcels.filter(shipped_at__isnull=False).count()
    assert (order.status, Action.objects.get().status, order.refunds.count(), parcels) == expected


def test_of_two_customers_buying_the_last_unit_one_is_refused_and_not_charged(before):
    buyers, orders = [GateDriver("c1"), GateDriver("c2")], Order.objects.count()
    for buyer in buyers:
        assert buyer.attempt("add_to_cart", {"sku": "LAMP"}) == "done"
    before(store.BuiltinStore, "perform", meet(2))
    before(store, "apply_write", linger())
    checkout = {"payment_method": "gift", "address": HOME}
    results = together(*(partial(buyer.attempt, "place_order", checkout) for buyer in buyers))
    assert sorted(results) == ["OUT_OF_STOCK", "done"]
    assert (Variant.objects.get(pk="LAMP").stock, Order.objects.count()) == (0, orders + 1)
    shoppers = map(store.BuiltinStore().get_customer, ["c1", "c2"])
    balances = [m.balance for each in shoppers for m in each.payment_methods if m.id == "gift"]
    assert sorted(balances) == [15, 50]


@pytest.fixture
def stripe(settings):
    """Customer c10001 paid for a kettle through Stripe."""
    [visit] = plan_visits(1)
    load_store(StoreFile.model_validate(store_for([visit])))
    with StripeServer() as server:
        settings.STRIPE_KEY, settings.STRIPE_URL = server.key, server.url
        server.paid(visit.intent, 2 * CENTS)  # or its own limit would hide a second refund
        yield server


def test_a_takeover_during_a_payment_does_not_wait_for_it_and_its_receipt_is_shown(stripe):
    chat = confirmed("the kettle arrived broken, refund it", "c10001")
    staff, card = ensure_account("sam", "agent"), chat.seen
    paid, taken_over = meet(2), meet(2)
    stripe.faults = [lambda: (paid(), taken_over())]

    def take_over():
        paid()
        ownership.take_over(conversation_id=UUID(chat.id), staff=staff)
        assert Action.objects.get().status == "running"
        taken_over()

    together(chat.work, take_over)
    state = chat.state
    assert (len(stripe.refunds), outcomes(), receipts(chat)) == (1, [("done", "")], ["system"])
    assert "agent" not in [message["author"] for message in state["messages"][card:]]
    assert (state["control"], state["busy"]) == ("staff", False)


def test_a_slow_payment_that_reconciliation_sends_again_is_paid_once(stripe, before):
    chat = confirmed("the kettle arrived broken, refund it", "c10001")

    def reconcile():
        wait_for(lambda: Transfer.objects.update(checked_at=days_ago(1)))
        transfers.reconcile()

    before(transfers, "_send", meet(2))
    together(chat.work, reconcile)
    assert (len(stripe.refunds), outcomes(), receipts(chat)) == (1, [("done", "")], ["agent"])


def test_a_worker_that_outlives_its_lease_does_not_answer_as_well(before):
    chat = Chat()
    chat.send("where is order 1003")
    reading, both_have_read, stalled = threading.Event(), meet(2), []

    def stall():
        if not stalled:
            stalled.append(Conversation.objects.update(lease_until=timezone.now()))
            reading.set()
        both_have_read()

    before(worker, "think", stall)
    together(chat.work, lambda: reading.wait(STUCK) and chat.work())
    assert [message["author"] for message in chat.state["messages"]] == ["customer", "agent"]
