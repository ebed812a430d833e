"""Caps on what is spent on Claude, and who hears of them."""

from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from anthropic.types import Usage
from django.contrib.auth.models import User
from django.test import Client

from audit.trail.events import SYSTEM
from escalations.tasks import sweep
from support.agent.claude.spending import has_budget, record_usage
from support.conversations.changes import load
from support.models import ConversationUsage, Mail
from support.policy.versions import change_policy
from tests.cast import Chat
from tests.escalations.desk import Staff, panels_of

pytestmark = pytest.mark.usefixtures("shop", "claude_server")

NEAR = "Spending on Claude is near its cap"
LOST, BACK = "Your shop's chat is running without Claude", "Claude is back in your shop's chat"


def conversation_of(customer="c1"):
    return load(UUID(Chat(customer).id))


def spend(dollars, customer="c1"):
    conversation = conversation_of(customer)
    usage = Usage(input_tokens=0, output_tokens=int(Decimal(dollars) * 100_000))
    record_usage(conversation, "claude-sonnet-5-6", usage)
    return conversation


def mailed():
    sweep()
    return list(Mail.objects.order_by("pk").values_list("subject", flat=True))


@pytest.fixture
def supervisor():
    staff = Staff("supervisor")
    User.objects.filter(pk=staff.user.pk).update(email="supervisor@shop.example")
    return staff


def test_a_conversation_stops_at_its_cap_and_others_go_on():
    assert has_budget(spend("0.99"))
    assert not has_budget(spend("1"))


@pytest.mark.parametrize(("spender", "other", "day"), [("c1", None, 50), (None, "c1", 10)])
def test_a_cap_holds_until_its_day_or_month_ends_and_only_for_its_group(
    spender, other, day, time_machine
):
    def may_spend_on(month, date):
        time_machine.move_to(datetime(2027, month, date, 12, tzinfo=UTC))
        assert has_budget(conversation_of(other))
        return has_budget(conversation_of(spender))

    for date in range(1, 11):
        assert may_spend_on(3, date)
        spend(day, spender)
        assert not may_spend_on(3, date)
    assert not may_spend_on(3, 31)
    assert may_spend_on(4, 1)


@pytest.mark.parametrize(
    ("model", "microdollars"),
    [("claude-sonnet-5-6", 8600), ("claude-haiku-5-5", 430), ("a-new-model", 8600)],
)
def test_a_call_is_priced_and_an_unknown_model_is_not_free(model, microdollars):
    usage = Usage(input_tokens=3000, cache_read_input_tokens=3000, output_tokens=200)
    record_usage(conversation_of(), model, usage)
    assert ConversationUsage.objects.get().microdollars == microdollars


def test_supervisors_hear_once_near_a_cap_then_at_it_and_when_it_is_raised(supervisor):
    spend("39.99")
    assert mailed() == []
    spend("0.01")
    assert mailed() == mailed() == [NEAR]
    assert "Customers, today: $40.00 of $50.00." in Mail.objects.get().body
    assert NEAR in supervisor.browser.get("/admin/dashboard/").text
    assert NEAR in supervisor.page("queue").text
    assert NEAR not in Staff("agent").page("queue").text
    spend("10")
    assert mailed() == [NEAR, LOST]
    page = supervisor.browser.get("/admin/dashboard/").text
    assert ("cap for customers has been reached" in page, NEAR in page) == (True, False)
    change_policy(actor=SYSTEM, spend_per_day=100)
    assert mailed() == [NEAR, LOST, BACK]
    spend("30")
    assert mailed() == [NEAR, LOST, BACK, NEAR]


def test_a_cap_of_nothing_turns_claude_off_and_alarms_nobody(supervisor):
    change_policy(actor=SYSTEM, guest_spend_per_month=0)
    assert not has_budget(conversation_of(None))
    assert mailed() == []


def test_the_dashboard_and_the_metrics_show_spending_against_each_cap(supervisor, settings):
    spend("2.5", None)
    cost = panels_of(supervisor.browser.get("/admin/dashboard/"))["cost"]
    assert "Guests, today $2.50 $10.00 Guests, this month $2.50 $100.00" in cost
    settings.METRICS_TOKEN = "token"
    metrics = Client().get("/metrics", headers={"Authorization": "Bearer token"}).text
    assert 'counterhand_model_spent_dollars{cap="guest_spend_per_day"} 2.5\n' in metrics
    assert 'counterhand_model_cap_dollars{cap="spend_per_month"} 500.0\n' in metrics
