"""Stripe never says what became of a refund, and staff settle it from the inbox."""

import pytest

from support.models import Action
from tests.cast import stored_order
from tests.escalations.desk import Staff, refusal, said
from tests.orders.stripe_shop import REFUND, amounts, later


@pytest.fixture
def task(stripe, cy):
    stripe.faults = ["drop"]
    cy.say(REFUND)
    cy.confirm()
    stripe.answers.clear()
    later(minutes=25 * 60)
    agent = Staff()
    assert agent.queue("tasks") == [cy.id]
    assert "Stripe never said whether $30.00 has been refunded" in agent.sees(cy)
    [task] = agent.api.get("/api/v1/tasks/").json()["results"]
    return lambda **body: agent.api.post(f"/api/v1/tasks/{task['id']}/finish/", body, format="json")


def test_once_staff_have_paid_it_the_customer_is_told_and_stripe_is_sent_nothing(stripe, cy, task):
    assert refusal(task(done=False)) == (409, "TASK_OWED")
    assert task().status_code == 200
    assert refusal(task()) == (409, "TASK_CLOSED")
    later()
    assert (Action.objects.get().status, amounts(stripe)) == ("done", [])
    assert sum("has been paid" in text for text in said(cy)) == 1
    [refund] = stored_order("5", "c3").refunds
    assert (refund.amount, refund.pending) == (30, False)
