"""A customer who has waited a minute for the agent goes to staff, and `/healthz` says what is wrong."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from config.operations import heartbeat
from escalations.models import Escalation
from support import tasks
from support.models import Action, Conversation
from tests.cast import Chat, identity, stored_order
from tests.claude_server import task
from tests.servers import POSTGRES, REDIS, Server, client, wait_for

STATUS = task("order_status", order="1003")
TOLD = "A specialist will take over"


def has_waited(chat, seconds):
    since = timezone.now() - timedelta(seconds=seconds)
    Conversation.objects.filter(pk=chat.id).update(due_at=since)


def last_text(chat):
    return chat.state["messages"][-1]["text"]


def in_thread(job):
    thread = threading.Thread(target=lambda: (job(), connection.close()))
    thread.start()
    return thread


def test_after_a_minute_and_not_before_an_unanswered_customer_goes_to_staff(chat):
    chat.send("where is order 1003")
    has_waited(chat, 50)
    tasks.sweep()
    assert chat.state["control"] == "agent"
    has_waited(chat, 61)
    tasks.sweep()
    tasks.sweep()
    assert (chat.state["control"], chat.state["busy"]) == ("waiting", False)
    assert last_text(chat).startswith(TOLD)
    package = Escalation.objects.get().package
    assert (package["rule"], "order 1003" in package["request"]) == ("waited_too_long", True)


def test_a_confirmation_that_no_worker_took_is_kept_for_staff_to_approve(chat):
    chat.say("cancel order 1002")
    chat.post(f"actions/{chat.proposal['id']}/confirm")
    has_waited(chat, 61)
    tasks.sweep()
    chat.work()
    assert (Action.objects.get().status, stored_order("1002").status) == ("suspended", "paid")
    assert last_text(chat).startswith(TOLD)


def test_a_visitor_who_only_signed_in_is_not_waiting_for_anything(shop):
    chat = Chat(None)
    chat.post("identity", identity=identity())
    has_waited(chat, 61)
    tasks.sweep()
    assert (chat.state["control"], chat.state["busy"]) == ("agent", False)


def test_a_turn_that_comes_back_after_the_handoff_says_nothing(committed_shop, claude_server):
    chat = Chat()
    chat.send("cancel order 1002")

    def minute_passes():
        has_waited(chat, 61)
        tasks.sweep()
        connection.close()

    claude_server.calls(task("cancel", order="1002"), before=minute_passes)
    chat.work()
    assert (last_text(chat).startswith(TOLD), Action.objects.count()) == (True, 0)


def test_a_customer_who_keeps_writing_and_is_answered_has_not_waited(committed_shop, claude_server):
    chat, waits = Chat(), []
    chat.send("where is order 1003")
    has_waited(chat, 30)

    def look():
        waits.append(timezone.now() - Conversation.objects.get().due_at)
        connection.close()

    claude_server.calls(STATUS, before=lambda: (chat.send("and 1001?"), connection.close()))
    claude_server.calls(STATUS, before=look)
    chat.work()
    assert waits[0] < timedelta(seconds=25)


def test_late_in_the_minute_the_embedded_reader_answers_without_asking_claude(chat, claude_server):
    chat.send("where is order 1003")
    has_waited(chat, 44)
    chat.work()
    assert ("1Z1003" in last_text(chat), claude_server.requests) == (True, [])


def test_a_long_timeout_does_not_keep_the_customer_past_the_minute(chat, claude_server, settings):
    claude_server.calls(STATUS)
    chat.say("where is order 1003")  # which loads the SDK and the reader
    settings.MODEL_TIMEOUT, over = 600, threading.Event()
    claude_server.calls(STATUS, before=lambda: over.wait(15))
    chat.send("where is order 1001")
    has_waited(chat, 40.5)
    chat.work()
    over.set()
    assert "delivered" in last_text(chat)


def test_a_message_whose_lease_lapses_gets_no_second_seat(committed_shop, claude_server, settings):
    settings.MODEL_SEATS = 2
    slow, other, asked, answer = Chat(), Chat(), threading.Event(), threading.Event()
    claude_server.calls(STATUS, before=lambda: (asked.set(), answer.wait(30)))
    slow.send("where is my keyboard?")
    worker = in_thread(lambda: tasks.take_turn(slow.id))
    try:
        assert asked.wait(30)
        Conversation.objects.filter(pk=slow.id).update(lease_until=timezone.now())
        tasks.take_turn(slow.id)
        assert len(claude_server.requests) == 1
        claude_server.calls(STATUS)
        other.send("where is my keyboard?")
        tasks.take_turn(other.id)
        assert "1Z1003" in last_text(other)
        claude_server.calls(STATUS)
    finally:
        answer.set()
        worker.join()
    assert ["1Z1003" in message["text"] for message in slow.state["messages"]] == [False, True]


def test_healthz_fails_while_a_live_worker_leaves_customers_waiting(chat, monkeypatch):
    monkeypatch.setattr(heartbeat, "_beaten_at", float("-inf"))
    heartbeat.beat()
    chat.send("where is order 1003")
    assert Client().get("/healthz").status_code == 200
    has_waited(chat, 21)
    answer = Client().get("/healthz")
    assert (answer.status_code, answer.json()["status"]) == (
        503,
        "customers are waiting for a worker",
    )
    chat.work()
    assert Client().get("/healthz").status_code == 200


STUCK_HOOK = """
import threading
from support.tools.hooks import Hook

class Stuck(Hook):
    def before(self, call):
        threading.Event().wait()
"""


def test_with_every_worker_thread_stuck_the_web_process_hands_off(tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK_HOOK)
    threads = {"COUNTERHAND_WORKER_THREADS": "1", "COUNTERHAND_MODEL_SEATS": "1"}
    hook = {"COUNTERHAND_HOOKS": "stuck.Stuck", "PYTHONPATH": str(tmp_path)}
    with Server(tmp_path, **threads, **hook) as server:
        chats = [server.chat() for _ in range(3)]
        for chat in chats:
            chat.send("where is order 1003")
        assert_go_to_staff_after_a_minute(server, chats)


@pytest.mark.skipif(not (POSTGRES and REDIS), reason="needs PostgreSQL and Redis")
def test_with_no_worker_alive_the_web_process_hands_off_and_healthz_says_so(tmp_path):
    with Server(tmp_path) as server, client(server.url) as http:
        server.processes["worker"].kill()
        server.processes["worker"].wait()
        chat = server.chat()
        chat.send("where is order 1003")
        assert_go_to_staff_after_a_minute(server, [chat])
        wait_for(lambda: http.get("/healthz").status_code == 503)


def assert_go_to_staff_after_a_minute(server, chats):
    server.shell(
        "from support.models import Conversation; from django.db.models import F;"
        "from datetime import timedelta;"
        "Conversation.objects.update(due_at=F('due_at') - timedelta(minutes=1))"
    )
    for chat in chats:
        wait_for(lambda chat=chat: chat.state["control"] == "waiting", 15)
        assert last_text(chat).startswith(TOLD)
