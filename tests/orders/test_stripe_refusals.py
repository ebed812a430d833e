"""A key that Stripe refuses, and authorisations whose answer never comes. Through the real SDK."""

import io
import threading
from contextlib import suppress
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from audit.trail.events import SYSTEM
from escalations.models import Escalation, StaffTask
from escalations.queue.staff_tasks import finish_task
from escalations.staff.roles import ensure_account
from orders import tasks
from orders.models import Order, Return
from orders.stores.builtin.returns import receive_return
from support.conversations.sweeper import follow_up
from support.models import Action
from tests.orders.stripe_shop import REFUND, amounts, check_out, last_message, new_intents
from tests.stripe_server import error


def after(**time):
    """The periodic jobs run, this much later."""
    with patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(**time)):
        tasks.reconcile()
        follow_up()


def refusing(stripe, status, method, resource=None):
    """Inside the block, Stripe answers such requests with this status, before it looks at them."""
    answer = getattr(stripe, method)

    def refuse(path, *rest):
        meant = resource in (None, path[0])
        return error(status, "invalid_request_error") if meant else answer(path, *rest)

    return patch.object(stripe, method, refuse)


def finish_the_task(**how):
    finish_task(task=StaffTask.objects.get(), staff=ensure_account("agent", "agent"), **how)


@pytest.mark.parametrize("method", ["get", "post"])
@pytest.mark.parametrize("status", [400, 401, 403, 404, 410])
def test_a_refused_refund_is_a_failure_and_is_not_sent_once_the_key_is_mended(
    stripe, cy, status, method
):
    cy.say(REFUND)
    with refusing(stripe, status, method, "refunds"):
        said = cy.confirm()
    assert "hasn't gone through" in said
    assert not any(words in said for words in ("started", "isn't complete", "been refunded"))
    details = StaffTask.objects.get().details
    assert "$30.00" in details
    assert ("counterhand doctor" in details) == (status in (401, 403, 404))
    after(minutes=1)
    cy.say(REFUND)
    assert cy.proposal is None
    finish_the_task()
    after(hours=1)
    assert (amounts(stripe), Action.objects.get().status) == ([], "done")


def test_a_cancellation_says_which_part_of_its_refund_failed(stripe, cy):
    cy.say("cancel my order")
    with refusing(stripe, 403, "post"):
        said = cy.confirm()
    assert "$15.00 has been refunded to Gift card" in said
    assert "$15.00 for order 6 hasn't gone through" in said
    assert "started" not in said


def test_a_received_return_is_not_said_to_be_started_before_stripe_has_it(stripe, cy):
    cy.say("return the kettle, I changed my mind")
    cy.confirm()
    with refusing(stripe, 403, "post"):
        receive_return(goods=Return.objects.get(), actor=SYSTEM)
    assert "hasn't gone through" in last_message(cy)
    assert "started" not in str(cy.state["messages"])


@pytest.mark.parametrize(("faults", "started"), [([], True), (["drop"], False), ([429], False)])
def test_only_a_refund_that_stripe_has_taken_is_said_to_be_started(stripe, cy, faults, started):
    stripe.refund_status, stripe.faults = "pending", faults
    cy.say(REFUND)
    assert ("has been started" in cy.confirm()) == started


def test_a_key_that_fails_after_a_lost_answer_does_not_get_the_refund_paid_twice(
    stripe, cy, settings
):
    stripe.faults = ["lose"]
    cy.say(REFUND)
    cy.confirm()
    settings.STRIPE_KEY = "sk_live_revoked"
    after(minutes=1)
    details = StaffTask.objects.get().details
    assert "Check there before paying" in details
    assert "does not accept the shop's API key" in details
    settings.STRIPE_KEY = stripe.key
    after(hours=1)
    assert (amounts(stripe), Action.objects.get().status) == ([3000], "done")


def test_a_refund_that_stripe_has_taken_outlasts_a_wrong_key(stripe, cy, settings, caplog):
    stripe.refund_status = "pending"
    cy.say(REFUND)
    cy.confirm()
    settings.STRIPE_KEY = "sk_live_revoked"
    after(hours=2)
    assert "does not accept the shop's API key" in caplog.text
    assert not StaffTask.objects.exists()
    settings.STRIPE_KEY = stripe.key
    next(iter(stripe.refunds.values()))["status"] = "succeeded"
    after(hours=3)
    assert (amounts(stripe), Action.objects.get().status) == ([3000], "done")


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refused_authorisation_changes_nothing_and_goes_to_staff(stripe, cy, status):
    stripe.faults = [status]
    said = check_out(cy, "Amex")
    assert "nothing was changed" in said
    assert "Stripe" not in said
    assert "counterhand doctor" in Escalation.objects.get().package["detail"]
    after(minutes=1)
    assert (new_intents(stripe), Action.objects.last().status) == ([], "failed")


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_capture_is_not_called_a_charge(stripe, cy, status):
    stripe.faults = [None, status]
    said = check_out(cy, "Amex")
    assert "hasn't gone through" in said
    assert "started" not in said
    assert StaffTask.objects.get().kind == "collect_payment"


def test_an_authorisation_that_succeeds_after_the_timeout_is_released(stripe, cy, monkeypatch):
    monkeypatch.setattr("orders.payments.client.TIMEOUT", 1)
    given_up = threading.Event()
    stripe.faults = [lambda: given_up.wait(10)]
    assert "couldn't take" in check_out(cy, "Amex")
    given_up.set()
    assert new_intents(stripe) == [(8000, "requires_capture")]
    after(seconds=1)
    assert new_intents(stripe) == [(8000, "canceled")]
    assert Order.objects.filter(customer="c3").count() == 2


@pytest.mark.parametrize(("fault", "hours"), [("lose", 0), ("500", 0), ("lose", 30)])
def test_an_authorisation_whose_answer_is_lost_is_released(stripe, cy, fault, hours):
    stripe.faults = [fault]
    check_out(cy, "Amex")
    if hours:
        stripe.answers.clear()
    after(hours=hours, minutes=1)
    assert new_intents(stripe) == [(8000, "canceled")]


def test_a_release_that_fails_is_tried_again(stripe, cy):
    stripe.faults = ["lose", 401, None, "drop"]
    check_out(cy, "Amex")
    for minutes in (1, 2):
        after(minutes=minutes)
        assert new_intents(stripe) == [(8000, "requires_capture")]
    after(minutes=3)
    assert new_intents(stripe) == [(8000, "canceled")]


class Killed(BaseException):
    """No handler of the product's catches it, as none would run in a killed process."""


@pytest.mark.parametrize(
    "at", ["stripe.PaymentIntent._construct_from", "orders.stores.builtin.store.apply_write"]
)
def test_an_authorisation_is_released_after_a_crash(stripe, cy, at):
    """It dies as Stripe's answer comes in, or while the order is being written."""
    for text in ("add a throw to my cart", "check out", "Amex"):
        cy.say(text)
    with patch(at, side_effect=Killed), pytest.raises(Killed):
        cy.confirm()
    after(seconds=1)
    assert new_intents(stripe) == [(8000, "requires_capture")]  # its write could still be running
    after(minutes=1)
    assert new_intents(stripe) == [(8000, "canceled")]


def test_an_authorisation_that_an_order_uses_is_never_released(stripe, cy):
    stripe.faults = [None, "drop", "drop"]
    check_out(cy, "Amex")
    after(minutes=1)
    assert new_intents(stripe) == [(8000, "requires_capture")]
    after(minutes=2)
    assert new_intents(stripe) == [(8000, "succeeded")]


def test_an_authorisation_is_released_when_staff_give_up_on_its_payment(stripe, failed_capture):
    after(minutes=1)
    assert new_intents(stripe)[-1] == (3000, "requires_capture")
    finish_the_task(done=False)
    after(minutes=2)
    assert new_intents(stripe)[-1] == (3000, "canceled")


@pytest.fixture
def doctor(stripe, settings, monkeypatch):
    monkeypatch.setattr("config.health.migrate", lambda: None)  # done, and slow

    def examine(key, *, accepted=True):
        settings.STRIPE_KEY = key
        stripe.key = key if accepted else "another"
        with suppress(CommandError):
            call_command("doctor", stdout=(out := io.StringIO()))
        assert key not in out.getvalue()
        assert (stripe.refunds, new_intents(stripe)) == ({}, [])
        return " ".join(out.getvalue().split())

    return examine


def test_doctor_passes_a_live_key_that_sees_the_shops_payments(doctor):
    assert "ok stripe Stripe accepts the key" in doctor("sk_live_right")


def test_doctor_says_how_to_mend_a_wrong_key(doctor):
    said = doctor("sk_live_wrong", accepted=False)
    assert "FAIL stripe Stripe does not accept the key" in said
    assert "Set STRIPE_API_KEY to a live secret key" in said
    assert "FAIL stripe STRIPE_API_KEY is not a secret key" in doctor("pk_live_public")


def test_doctor_fails_a_test_key_that_cannot_see_the_shops_payments(doctor, stripe):
    assert "note stripe It is a test-mode key" in doctor("sk_test_sandbox")
    stripe.intents.clear()
    assert "FAIL stripe Stripe has none" in (said := doctor("sk_test_sandbox"))
    assert "it is a test-mode key" in said
    assert "another account" in doctor("sk_live_other")


@pytest.mark.parametrize(
    ("method", "resource", "permission"),
    [("post", "refunds", "Refunds (write)"), ("post", "payment_intents", "PaymentIntents (write)")],
)
def test_doctor_names_the_permission_that_a_key_lacks(doctor, stripe, method, resource, permission):
    with refusing(stripe, 403, method, resource):
        said = doctor("rk_live_restricted")
    assert f"FAIL stripe The key lacks these permissions: {permission}." in said
