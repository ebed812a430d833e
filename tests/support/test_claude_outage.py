"""When Claude fails: a second try, a rest after several failures, and who gets to know."""

import json
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from audit.models import Event
from config.operations.logs import JsonFormatter
from escalations.staff.roles import ensure_account
from escalations.tasks import sweep
from support import models
from support.agent.claude import client
from tests.cast import Chat
from tests.claude_server import task

pytestmark = pytest.mark.usefixtures("shop")

STATUS = task("order_status", order="1003")
LOST, BACK = "Your shop's chat is running without Claude", "Claude is back in your shop's chat"


def ask(times=1):
    """Returns who read the last one."""
    for _ in range(times):
        assert "1Z1003" in Chat().say("where is order 1003")
    return Event.objects.filter(name="message.read").latest("id").data["reader"]


def fail_calls(claude_server, calls, status=529, **options):
    for _ in range(calls):
        claude_server.fail(status, **options)
        assert ask() == "embedded"


def recover(claude_server):
    for service in client._resting_until:
        client._resting_until[service] = 0
    claude_server.calls(STATUS)
    assert ask() == "claude"


def signed_in(role):
    browser, user = Client(), ensure_account(role, role)
    User.objects.filter(pk=user.pk).update(email=f"{role}@shop.example")
    browser.force_login(user)
    return browser


@pytest.fixture
def supervisor():
    return signed_in("supervisor")


def mailed():
    sweep()
    return list(models.Mail.objects.order_by("pk").values_list("subject", flat=True))


def metric(settings, name, **labels):
    settings.METRICS_TOKEN = "token"
    text = Client().get("/metrics", headers={"Authorization": "Bearer token"}).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.mark.parametrize("status", [0, 429, 500, 503, 529])
def test_a_passing_failure_is_tried_again_and_claude_reads_the_message(claude_server, status):
    claude_server.fail(status, times=1)
    claude_server.calls(STATUS)
    assert ask() == "claude"


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_definite_refusal_is_not_sent_again(claude_server, status):
    fail_calls(claude_server, 1, status)
    assert len(claude_server.requests) == 1


def test_the_second_try_waits_as_long_as_the_api_says(claude_server):
    claude_server.fail(429, times=1, headers={"retry-after": "1"})
    at = []
    claude_server.script[0]["before"] = lambda: at.append(time.monotonic())
    claude_server.calls(STATUS, before=lambda: at.append(time.monotonic()))
    assert (ask(), at[1] - at[0] >= 1) == ("claude", True)


def test_failures_with_a_success_between_them_rest_nobody(claude_server, supervisor):
    for _ in range(2):
        fail_calls(claude_server, 2)
        claude_server.calls(STATUS)
        assert ask() == "claude"
    assert mailed() == []


@pytest.mark.parametrize(("told", "rest"), [("60", 60), ("86400", 300), ("soon", 30)])
def test_after_three_failed_calls_claude_rests_for_as_long_as_the_api_says(
    claude_server, told, rest
):
    tries = 2 if told == "soon" else 1  # no customer is kept for a long `retry-after`
    fail_calls(claude_server, 3, 429, times=tries, headers={"retry-after": told})
    assert (ask(), len(claude_server.requests)) == ("embedded", 3 * tries)
    until = client._resting_until[claude_server.url, "claude-sonnet-5-6"]
    assert until - time.monotonic() == pytest.approx(rest, abs=9)
    recover(claude_server)


def test_after_three_timeouts_later_turns_do_not_wait(claude_server, settings):
    recover(claude_server)
    settings.MODEL_TIMEOUT = 0.5
    for _ in range(3):
        claude_server.calls(STATUS, before=lambda: time.sleep(1))
    assert (ask(4), len(claude_server.requests)) == ("embedded", 4)


def test_the_log_has_the_status_the_message_and_the_request_id(claude_server, caplog):
    said = f"Overloaded\nfor {claude_server.key}"
    fail_calls(claude_server, 1, message=said, headers={"request-id": "req_011"})
    entry = json.loads(JsonFormatter().format(caplog.records[0]))
    assert "HTTP 529, overloaded_error: Overloaded for [key], request req_011" in entry["message"]
    assert (entry["status"], entry["request_id"]) == (529, "req_011")


def test_fallbacks_are_counted_by_cause(claude_server, settings):
    claude_server.text("Hel", stop_reason="max_tokens")
    ask()
    claude_server.calls(("search_products", {"query": "kettle"}))
    fail_calls(claude_server, 1, 400)
    recover(claude_server)
    fail_calls(claude_server, 3)
    ask()
    counts = [
        metric(settings, "counterhand_model_fallbacks_total", cause=cause)
        for cause in ("unusable", "error", "resting", "timeout")
    ]
    assert (counts, metric(settings, "counterhand_model_outage")) == ([1, 4, 1, 0], 1)


def test_a_shop_with_no_key_has_no_fallbacks_and_no_alarm(settings, supervisor):
    ask(3)
    assert (metric(settings, "counterhand_model_fallbacks_total"), mailed()) == (0, [])


@pytest.mark.parametrize("status", [400, 401, 529])  # an empty credit balance is a 400
def test_supervisors_hear_once_that_claude_is_gone_and_once_that_it_is_back(
    claude_server, supervisor, status
):
    def shown(browser):
        pages = ["/admin/dashboard/", "/admin/support/conversation/", "/admin/inbox/queue/"]
        return [f"HTTP {status}" in browser.get(page).text for page in pages]

    agent = signed_in("agent")
    fail_calls(claude_server, 3, status)
    assert mailed() == mailed() == [LOST]
    client._resting_until.clear()
    fail_calls(claude_server, 1, status)
    assert (mailed(), shown(supervisor), shown(agent)) == ([LOST], [True] * 3, [False] * 3)
    mail = models.Mail.objects.get()
    assert (mail.to, f"HTTP {status}" in mail.body) == ("supervisor@shop.example", True)
    recover(claude_server)
    assert (mailed(), mailed(), shown(supervisor)) == ([LOST, BACK], [LOST, BACK], [False] * 3)


def test_an_outage_that_another_process_saw_ends_with_this_ones_success(claude_server, supervisor):
    models.Outage.objects.create(subject="claude-sonnet-5-6", since=timezone.now())
    assert mailed() == [LOST]
    recover(claude_server)
    assert mailed() == [LOST, BACK]


def test_a_service_that_comes_and_goes_does_not_flood_the_mailbox(claude_server, supervisor):
    for _ in range(2):
        fail_calls(claude_server, 3)
        mailed()
        recover(claude_server)
        mailed()
    fail_calls(claude_server, 3)
    assert mailed() == [LOST, BACK]
    models.Outage.objects.update(reported_at=timezone.now() - timedelta(minutes=16))
    assert mailed() == [LOST, BACK, LOST]


def test_answers_that_are_never_usable_are_an_outage_too(claude_server, supervisor):
    for _ in range(5):
        claude_server.text("Hel", stop_reason="max_tokens")
    assert (ask(5), mailed()) == ("embedded", [LOST])
    recover(claude_server)
    assert mailed() == [LOST, BACK]
