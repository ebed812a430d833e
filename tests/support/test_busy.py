"""What happens while every seat is taken by a turn that waits for Claude."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection, connections
from django.utils import timezone

from audit.models import Event
from config.http import busy
from support.agent.seats import Seats
from support.conversations import sweeper
from support.models import Conversation
from support.tasks import take_turn
from tests.cast import Chat, stored_order
from tests.claude_server import task

STATUS = task("order_status", order="1003")
BUSY = "We're busy just now"


@pytest.fixture
def one_seat(committed_shop, claude_server, settings):
    """Inside the block, the only seat is held by a turn whose model call has not been answered."""
    settings.MODEL_SEATS = 1

    @contextmanager
    def taken():
        asked, answer = threading.Event(), threading.Event()
        claude_server.calls(STATUS, before=lambda: (asked.set(), answer.wait(30)))
        slow, databases = Chat(), []
        slow.send("where is my keyboard?")

        def work():
            databases.append(connections["default"])
            take_turn(slow.id)
            connection.close()

        worker = threading.Thread(target=work)
        worker.start()
        try:
            assert asked.wait(30)
            yield databases[0]
        finally:
            answer.set()
            worker.join()
        assert "1Z1003" in texts(slow)[-1]

    return taken


def texts(chat):
    return [message["text"] for message in chat.state["messages"]]


def has_waited(chat, seconds):
    since = timezone.now() - timedelta(seconds=seconds)
    Conversation.objects.filter(pk=chat.id).update(due_at=since)


def with_a_card(claude_server):
    chat = Chat()
    claude_server.calls(task("cancel", order="1002"))
    chat.say("cancel 1002")
    return chat


def test_a_turn_that_waits_for_claude_holds_no_connection(one_seat):
    with one_seat() as database:
        assert database.connection is None


@pytest.mark.parametrize("how", ["button", "typed"])
def test_a_confirmation_does_not_wait_for_a_seat(one_seat, claude_server, how):
    chat = with_a_card(claude_server)
    with one_seat():
        chat.send("yes") if how == "typed" else chat.post(f"actions/{chat.proposal['id']}/confirm")
        take_turn(chat.id)
        assert (stored_order("1002").status, chat.state["busy"]) == ("cancelled", False)


def test_a_confirmation_does_not_wait_with_its_own_conversations_question(one_seat, claude_server):
    chat = with_a_card(claude_server)
    with one_seat():
        chat.send("and where is my keyboard?")
        take_turn(chat.id)
        chat.post(f"actions/{chat.proposal['id']}/confirm")
        take_turn(chat.id)
        assert stored_order("1002").status == "cancelled"
        claude_server.calls(STATUS)
    assert "1Z1003" in texts(chat)[-1]


@pytest.mark.parametrize(
    "text", ["Talk to a person", "I want to speak to a real human please", "the lamp burned my arm"]
)
def test_a_request_for_a_person_or_an_injury_does_not_wait_for_a_seat(one_seat, text):
    chat = Chat("c2")
    with one_seat():
        chat.send(text)
        take_turn(chat.id)
        assert chat.state["control"] == "waiting"


def test_other_messages_wait_their_turn_and_claude_reads_each_once(one_seat, claude_server):
    first, second = Chat(), Chat()
    with one_seat():
        first.send("cancel order 1002")
        second.send("where is order 1003?")
        for chat in (first, second, first):
            take_turn(chat.id)
        assert (len(texts(first)), len(texts(second)), len(claude_server.requests)) == (1, 1, 1)
        claude_server.calls(task("cancel", order="1002"))
        claude_server.calls(STATUS)
    assert (first.proposal["tool"], "1Z1003" in texts(second)[-1]) == ("cancel_order", True)
    readings = Event.objects.filter(name="message.read")
    assert [event.data["reader"] for event in readings] == ["claude"] * 3


def test_a_customer_who_is_kept_waiting_is_told_once_and_then_answered(one_seat, claude_server):
    chat = Chat()
    with one_seat():
        chat.send("where is order 1003?")
        take_turn(chat.id)
        sweeper.sweep()
        assert len(texts(chat)) == 1
        has_waited(chat, 6)
        sweeper.sweep()
        sweeper.sweep()
        assert [BUSY in text for text in texts(chat)] == [False, True]
        claude_server.calls(STATUS)
    assert ("1Z1003" in texts(chat)[-1], chat.state["busy"]) == (True, False)


def test_the_sweeper_finds_a_turn_whose_line_was_lost(one_seat, claude_server, monkeypatch):
    chat, woken = Chat(), []
    monkeypatch.setattr(sweeper, "wake_worker", woken.append)
    with one_seat():
        chat.send("where is order 1003?")
        take_turn(chat.id)
        has_waited(chat, 2)
        sweeper.sweep()
        assert woken == []
        Conversation.objects.filter(pk=chat.id).update(in_line_until=timezone.now())
        sweeper.sweep()
        assert list(map(str, woken)) == [chat.id]
        claude_server.calls(STATUS)


def test_a_job_that_fails_gives_its_seat_to_the_next(settings, monkeypatch):
    monkeypatch.setattr("support.agent.seats.close_old_connections", lambda: None)
    settings.MODEL_SEATS, seats, ran = 1, Seats(), []

    def fail():
        seats.run_in_turn("next", lambda: ran.append("next"))
        raise RuntimeError

    assert seats.run_if_free("first", fail)
    assert seats.run_if_free("later", lambda: ran.append("later"))
    assert ran == ["next", "later"]


def test_in_a_flood_a_message_is_turned_away_to_be_sent_again_and_buttons_still_work(
    chat, monkeypatch
):
    chat.say("cancel order 1002")
    before = texts(chat)
    with monkeypatch.context() as flood:
        flood.setattr(busy, "_door", threading.Semaphore(0))
        flood.setattr(busy, "PATIENCE", 0)
        answer = chat.send("hello")
        assert (answer.status_code, answer.json()["code"], texts(chat)) == (503, "BUSY", before)
        assert "cancelled" in chat.confirm()
    assert chat.send("hello").status_code == 202
