"""The dashboard calls nothing resolved, on time or quick that was not."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from audit.trail.events import SYSTEM
from demo.history import time_at
from escalations.models import CountedDays
from escalations.templatetags.figures import percent
from orders.models import Order
from support.conversations import sweeper
from support.models import Conversation
from support.policy.versions import change_policy
from tests.cast import Chat
from tests.escalations.desk import waiting
from tests.escalations.figures import SHIPPING, figures_for, store_counts

CANCEL = "cancel order 1002"


def after(**time):
    return time_at(timezone.now() + timedelta(**time))


def shipped_meanwhile(chat):
    chat.say(CANCEL)
    Order.objects.filter(number="1002").update(status="shipped", shipped_at=timezone.now())
    assert "didn't go through" in chat.confirm()


def declined(chat):
    chat.say(CANCEL)
    chat.decline()


def declined_in_words(chat):
    chat.say(CANCEL)
    assert "haven't changed anything" in chat.say("no")


def dropped(chat):
    chat.say("I want to return something")
    assert "haven't changed anything" in chat.say("never mind")


def expired(chat):
    chat.say(CANCEL)
    with after(minutes=20):
        sweeper.sweep()
        chat.say("hello")


def cancelled(chat):
    chat.say(CANCEL)
    chat.confirm()


def cancelled_in_words(chat):
    chat.say(CANCEL)
    chat.say("yes")


def declined_and_then_done(chat):
    declined(chat)
    cancelled(chat)


def answered_with_nothing_to_drop(chat):
    chat.say(SHIPPING)
    chat.say("no")


CAME_TO_NOTHING = [shipped_meanwhile, declined, declined_in_words, dropped, expired]
HELPED = [cancelled, cancelled_in_words, declined_and_then_done, answered_with_nothing_to_drop]


def endings(staff):
    with after(hours=2):
        return figures_for(staff)["resolution"]


@pytest.mark.parametrize("polite", [False, True])
@pytest.mark.parametrize("visit", CAME_TO_NOTHING)
def test_a_request_that_came_to_nothing_is_not_resolved(supervisor, chat, visit, polite):
    visit(chat)
    if polite:
        chat.say("thank you")
    assert "Not resolved 1 100.0%" in endings(supervisor)


@pytest.mark.parametrize("visit", HELPED)
def test_a_request_that_was_met_is_resolved(supervisor, chat, visit):
    visit(chat)
    assert "Resolved, assumed 1 100.0%" in endings(supervisor)


def test_an_answer_to_something_else_does_not_make_up_for_a_failed_action(supervisor, chat):
    shipped_meanwhile(chat)
    chat.say(SHIPPING)
    chat.post("rating", score=5)
    assert "Not resolved 1 100.0%" in endings(supervisor)


def test_an_action_that_goes_through_on_another_try_is_resolved(supervisor, chat):
    chat.say(CANCEL)
    change_policy(actor=SYSTEM, mode="read-only")
    assert "didn't go through" in chat.confirm()
    change_policy(actor=SYSTEM, mode="full")
    cancelled(chat)
    assert "Resolved, assumed 1 100.0%" in endings(supervisor)


def test_what_staff_have_to_do_by_hand_was_not_resolved_by_the_ai(supervisor):
    chat = Chat("c2")
    chat.say("the lamp in order 2004 arrived broken, I want a refund")
    chat.confirm()
    chat.say("thank you")
    assert "Left to staff as a task 1 100.0%" in endings(supervisor)


@pytest.mark.parametrize("visit", [*CAME_TO_NOTHING, *HELPED])
def test_an_upgrade_corrects_the_days_that_were_already_counted(supervisor, chat, visit):
    visit(chat)
    chat.say("thank you")
    Conversation.objects.update(standing="thanked")  # as each of these was once stored
    with after(hours=2):
        store_counts()
    import_module("escalations.migrations.0005_recount_resolutions").recount(apps, None)
    assert not CountedDays.objects.exists()
    ending = "Resolved, confirmed" if visit in HELPED else "Not resolved"
    assert f"{ending} 1 100.0%" in endings(supervisor)


def answer_after(staff, seconds):
    start = timezone.now()
    with time_at(start):
        chat = waiting(None)
    with time_at(start + timedelta(seconds=seconds)):
        staff.within(chat, "messages", text="Hello")


@pytest.mark.parametrize("snoozed", [False, True])
def test_an_unanswered_handoff_misses_the_target_once_that_has_passed(supervisor, snoozed):
    answer_after(supervisor, 30)
    chat = waiting()
    if snoozed:
        supervisor.do(chat, "snooze")
    with after(minutes=30):
        assert "target 100.0% Not answered yet 1" in figures_for(supervisor)["waits"]
    with after(hours=2):
        store_counts()
        shown = figures_for(supervisor)["waits"]
    assert "target 50.0% Not answered yet 1 Of those, past the target 1" in shown


def test_with_nobody_answered_the_target_is_shown_as_missed_and_there_is_no_median(supervisor):
    waiting()
    with after(hours=2):
        shown = figures_for(supervisor)["waits"]
    assert ("target 0.0%" in shown, "median" in shown) == (True, False)


@pytest.mark.parametrize(
    ("waits", "words"),
    [
        ([31, 90], "61 sec median Nine in ten within 90 sec"),
        ([0, 0, 149], "0 sec median Nine in ten within 2 min 29 sec"),
        ([600, 8970], "79 min 45 sec median Nine in ten within 2 hr 30 min"),
    ],
)
def test_the_median_is_the_middle_and_no_wait_is_rounded_down(supervisor, waits, words):
    for seconds in waits:
        answer_after(supervisor, seconds)
    assert words in figures_for(supervisor)["waits"]


def test_one_late_answer_in_many_is_not_shown_as_none():
    assert [percent(100 * count / 5000) for count in (4999, 5000)] == [">99.9%", "100.0%"]
