"""Through the real SDK, against a stand-in on loopback."""

from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client

from audit.privacy.erasure import erase_person
from audit.trail.events import SYSTEM
from escalations.models import StaffTask
from escalations.queue.staff_tasks import finish_task
from escalations.staff.roles import ensure_account
from orders.errors import Refusal
from orders.imports.entries import import_store
from orders.imports.store_file import StoreFile
from orders.models import Order, PaymentMethod, Refund, Return, Transfer, Variant
from orders.payments.client import KEY, minor_units, sdk
from orders.stores.builtin.returns import receive_return
from support.models import Action
from support.policy.versions import change_policy
from support.privacy.people import find_person
from tests.cast import order, stored_order
from tests.orders.stripe_shop import REFUND, amounts, check_out, last_message, later, new_intents


def deliver(event):
    body, signature = event
    return Client().post(
        "/webhooks/stripe/", body, "application/json", headers={"Stripe-Signature": signature}
    )


def test_a_refund_reaches_stripe_in_minor_units(stripe, cy):
    cy.say(REFUND)
    assert "$30.00 has been refunded to Amex" in cy.confirm()
    assert (amounts(stripe), Action.objects.get().status) == ([3000], "done")


@pytest.mark.parametrize(
    ("currency", "units"), [("USD", 150_000), ("JPY", 1500), ("ISK", 150_000), ("KWD", 1_500_000)]
)
def test_amounts_follow_stripes_own_currency_rules(currency, units):
    assert minor_units(Decimal("1500.00"), currency) == units


@pytest.mark.parametrize("fault", ["drop", "lose", "500", 408, 409, 424, 429])
def test_a_refund_with_no_clear_answer_is_not_called_done_and_is_paid_once(stripe, cy, fault):
    stripe.faults = [fault]
    cy.say(REFUND)
    assert "isn't complete yet" in cy.confirm()
    assert Action.objects.get().status == "requested"
    later()
    later()
    assert (amounts(stripe), Action.objects.get().status) == ([3000], "done")
    assert "has been paid" in last_message(cy)


def test_a_refund_that_stays_unknown_goes_to_staff_before_its_key_can_be_forgotten(stripe, cy):
    stripe.faults = ["drop"]
    cy.say(REFUND)
    cy.confirm()
    stripe.answers.clear()
    later(minutes=25 * 60)
    assert amounts(stripe) == []
    assert "Check there before paying" in StaffTask.objects.get().details
    assert stored_order("5", "c3").refunded == 30


def test_an_action_with_two_payments_is_done_only_when_both_are(stripe, cy):
    stripe.faults = ["refuse"]
    cy.say("cancel my order")
    assert "hasn't gone through" in cy.confirm()
    later()
    assert Action.objects.get().status == "requested"
    assert "could not refund $15.00" in StaffTask.objects.get().details
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("agent", "agent"))
    assert (Action.objects.get().status, Refund.objects.filter(pending=True).count()) == ("done", 0)
    assert PaymentMethod.objects.get(customer="c3", reference="gift").balance == 65


def test_webhooks_that_come_early_twice_or_out_of_order_leave_one_row_in_the_right_state(
    stripe, cy
):
    """Field fault 16."""
    stripe.refund_status, events, statuses = "pending", [], []

    def settle_before_answering():
        [refund] = stripe.refunds.values()
        events.append(stripe.event(refund))
        refund["status"] = "succeeded"
        events.append(stripe.event(refund))
        statuses.append(deliver(events[1]).status_code)
        connection.close()

    stripe.faults = [settle_before_answering]
    cy.say(REFUND)
    assert "has been refunded" in cy.confirm()
    statuses += [deliver(event).status_code for event in (events[1], events[0])]
    assert statuses == [200] * 3
    assert list(Refund.objects.values_list("pending", "transfer__state")) == [(False, "paid")]


def test_a_refund_that_fails_weeks_later_opens_a_task_and_tells_the_customer(stripe, cy):
    cy.say(REFUND)
    cy.confirm()
    [refund] = stripe.refunds.values()
    refund["status"] = "failed"
    assert deliver(stripe.event(refund, secret="another")).status_code == 400
    assert not StaffTask.objects.exists()
    deliver(stripe.event(refund))
    deliver(stripe.event(refund))
    assert (StaffTask.objects.count(), Refund.objects.get().pending) == (1, True)
    assert "hasn't gone through" in last_message(cy)


@pytest.mark.parametrize(("days", "tasks"), [(29, 1), (40, 0)])
def test_a_late_failure_is_found_without_any_webhook(stripe, cy, days, tasks):
    cy.say(REFUND)
    cy.confirm()
    [refund] = stripe.refunds.values()
    refund.update(status="failed", failure_reason="expired_or_canceled_card")
    later(minutes=days * 24 * 60)
    details = [task.details for task in StaffTask.objects.all()]
    assert len(details) == tasks
    assert all("another way. The reason given is expired_or_canceled_card" in d for d in details)


@pytest.mark.parametrize("when", ["before", "while it is pending"])
def test_staff_are_not_told_to_pay_a_refund_that_a_dispute_stopped(stripe, cy, when):
    stripe.intents["pi_5"]["disputed"], stripe.refund_status = when == "before", "pending"
    cy.say(REFUND)
    cy.confirm()
    for refund in stripe.refunds.values():
        refund.update(status="failed", failure_reason="charge_for_pending_refund_disputed")
    later(minutes=31)
    assert "pay only what is still owed" in StaffTask.objects.get().details


@pytest.mark.parametrize("cents", [1000, 3000])
def test_a_refund_from_stripes_dashboard_stops_another_until_staff_have_looked(stripe, cy, cents):
    stripe.intents["pi_5"]["amount"] = 9000  # or Stripe's own limit would stop it
    stripe.refund({"payment_intent": "pi_5", "amount": cents})
    cy.say(REFUND)
    assert "has been refunded" not in cy.confirm()
    assert amounts(stripe) == [cents]
    assert "pay only what is still owed" in StaffTask.objects.get().details


def test_a_refund_that_the_order_shows_or_that_failed_stops_no_other(stripe, cy):
    stripe.paid("pi_8", 6000)
    stripe.refund({"payment_intent": "pi_8", "amount": 1000})
    stripe.refund({"payment_intent": "pi_8", "amount": 500})[1]["status"] = "failed"
    paid = [{"provider": "stripe", "method": "pm_amex", "reference": "pi_8", "amount": 60}]
    bought = order("8888", "paid", {"LAMP": 2}, customer="c3", payments=paid, refunded=10)
    import_store(StoreFile(orders=[bought]))
    cy.say("cancel order 8888")
    assert "$50.00 has been refunded" in cy.confirm()


def test_a_refund_that_fails_after_an_erasure_can_still_be_settled(stripe, cy):
    cy.say(REFUND)
    cy.confirm()
    Order.objects.filter(number="6").update(status="cancelled")
    assert erase_person(person=find_person("c3"), actor=SYSTEM) == []
    [refund] = stripe.refunds.values()
    refund["status"] = "failed"
    deliver(stripe.event(refund))
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("sam", "agent"))
    assert StaffTask.objects.get().closed_at
    assert not Refund.objects.get().pending


def test_a_pending_refund_is_found_without_any_webhook(stripe, cy):
    stripe.refund_status = "pending"
    cy.say(REFUND)
    cy.confirm()
    later(minutes=31)
    assert Action.objects.get().status == "requested"
    next(iter(stripe.refunds.values()))["status"] = "succeeded"
    later(minutes=31)
    assert Action.objects.get().status == "done"


def test_a_received_return_is_refunded_through_stripe(stripe, cy):
    cy.say("return the kettle, I changed my mind")
    cy.confirm()
    assert amounts(stripe) == []
    receive_return(goods=Return.objects.get(), actor=SYSTEM)
    assert amounts(stripe) == [3000]


def test_a_return_that_a_restore_reopened_is_not_refunded_twice(stripe, cy):
    cy.say("return the kettle, I changed my mind")
    cy.confirm()
    goods = Return.objects.get()
    since = {"payment_intent": "pi_5", "amount": 1000, "metadata": {KEY: f"{goods.code}:refund:0"}}
    sdk().v1.refunds.create(since)
    receive_return(goods=goods, actor=SYSTEM)
    assert (amounts(stripe), Refund.objects.get().pending) == ([1000], False)


def test_read_only_mode_stops_the_refund_of_a_return(stripe, cy):
    cy.say("return the kettle, I changed my mind")
    cy.confirm()
    change_policy(actor=SYSTEM, mode="read-only")
    with pytest.raises(Refusal, match="read-only"):
        receive_return(goods=Return.objects.get(), actor=SYSTEM)
    assert (amounts(stripe), Return.objects.get().status) == ([], "requested")


@pytest.mark.parametrize("faults", [[], [None, "drop"], [None, "lose"]])
def test_checkout_charges_a_saved_card_once(stripe, cy, faults):
    stripe.faults = faults
    assert "is placed" in check_out(cy, "Amex")
    later()
    assert new_intents(stripe) == [(8000, "succeeded")]


@pytest.mark.parametrize(
    ("card", "faults", "says"), [("Diners", [], "declined"), ("Amex", ["lose"], "couldn't take")]
)
def test_without_an_authorisation_there_is_no_order_and_no_charge(stripe, cy, card, faults, says):
    stripe.faults = faults
    assert says in check_out(cy, card)
    assert Order.objects.filter(customer="c3").count() == 2
    assert "succeeded" not in dict(new_intents(stripe)).values()


def test_an_authorisation_is_released_if_the_stock_goes_meanwhile(stripe, cy):
    stripe.faults = [
        lambda: (Variant.objects.filter(sku="THROW").update(stock=0), connection.close())
    ]
    assert "out of stock" in check_out(cy, "Amex")
    assert new_intents(stripe) == [(8000, "canceled")]


def test_without_a_key_stripes_payments_are_left_to_staff(stripe, cy, settings):
    settings.STRIPE_KEY = ""
    cy.say(REFUND)
    assert "I've requested a refund" in cy.confirm()
    assert amounts(stripe) == []


def test_a_failed_capture_is_not_called_a_charge_and_holds_back_the_old_payment(
    stripe, failed_capture
):
    assert "payment of $30.00 for order 7777 hasn't gone through" in failed_capture
    assert "was charged" not in failed_capture
    later(minutes=120)
    assert (amounts(stripe), Action.objects.get().status) == ([], "requested")
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("agent", "agent"))
    assert Action.objects.get().status == "requested"
    later()
    assert (amounts(stripe), Action.objects.get().status) == ([3000], "done")


def test_a_payment_that_is_never_collected_leaves_the_old_one_in_place(stripe, failed_capture):
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("agent", "agent"), done=False)
    later()
    stored = stored_order("7777", "c3")
    assert ([payment.amount for payment in stored.payments], stored.refunded) == ([30, 0], 0)
    assert (amounts(stripe), Action.objects.get().status) == ([], "failed")
    call_command("verify_audit")


@pytest.mark.parametrize("request_", ["cancel order 7777", "pay for order 7777 with my gift card"])
def test_money_that_was_never_collected_is_not_offered_back(stripe, cy, failed_capture, request_):
    assert "sort out a payment for order 7777" in cy.say(request_)
    assert cy.state["proposal"] is None
    assert [task.kind for task in StaffTask.objects.all()] == ["collect_payment"]
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("agent", "agent"), done=False)
    cy.say("cancel order 7777")
    assert "$30.00 has been refunded to Diners" in cy.confirm()
    assert [refund["payment_intent"] for refund in stripe.refunds.values()] == ["pi_7"]


def test_a_return_waits_while_a_payment_for_its_order_is_not_collected(stripe, cy):
    cy.say("return the kettle, I changed my mind")
    cy.confirm()
    payment = Order.objects.get(number="5").payments.get()
    Transfer.objects.create(key="capture", write="earlier", payment=payment, state="failed")
    with pytest.raises(Refusal, match="PAYMENT_UNSETTLED"):
        receive_return(goods=Return.objects.get(), actor=SYSTEM)
    assert (amounts(stripe), Return.objects.get().status) == ([], "requested")
