"""The clock is set back, or jumps ahead and returns."""

import time
from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.core import mail as sent
from django.utils import timezone

from audit.webhooks.models import Delivery, Webhook
from config.operations import heartbeat
from config.tasks import send_webhooks
from escalations.queue import sweeper as queue_sweeper
from escalations.staff import team
from escalations.staff.roles import ensure_account
from support.channels.email import outbox, unread
from support.conversations import sweeper
from support.conversations.lease import Lease
from support.models import Action, Conversation, Mail
from tests.cast import Chat, api_for
from tests.servers import Server, free_port, wait_for

HOUR = timedelta(hours=1)

# Python runs this as each process starts. Its clock is then off by the seconds in a file.
SETTABLE_CLOCK = """
import pathlib, threading, time, time_machine

def follow(file=pathlib.Path(__file__).with_name("offset")):
    offset = 0
    with time_machine.travel(time.time()) as clock:
        while True:
            wanted = int(file.read_text() or offset)
            clock.shift(wanted - offset)
            offset = wanted
            time.sleep(0.05)

threading.Thread(target=follow, daemon=True).start()
"""

UNSEALED = """
from audit.models import Event, Seal
sealed = Seal.objects.order_by("pk").last()
print(Event.objects.filter(pk__gt=sealed.last_event if sealed else 0).count())
"""


def at(offset):
    return time_machine.travel(timezone.now() + offset)


def test_a_running_shop_goes_on_sealing_and_mailing_however_its_clock_is_set(tmp_path):
    (clock := tmp_path / "clock").mkdir()
    (clock / "sitecustomize.py").write_text(SETTABLE_CLOCK)
    (offset := clock / "offset").write_text("0")
    outbox = tmp_path / "mail"
    env = {"PYTHONPATH": str(clock), "EMAIL_URL": f"filemail:///{outbox}"}
    with Server(tmp_path, **env) as server:
        for seconds in (2 * 86400, 0, -3600):
            offset.write_text(str(seconds))
            address = f"at{seconds}@example.com"
            # From a process whose clock is a day ahead, as if just before the step.
            server.shell(
                "import datetime as d; from django.utils import timezone as t\n"
                "from support.models import Mail\n"
                f"Mail.objects.create(to={address!r}, due_at=t.now() + d.timedelta(days=1))"
            )
            assert server.chat(None).say("hello")["messages"][-1]["author"] == "agent"
            wait_for(lambda to=address: any(to in each.read_text() for each in outbox.glob("*")))
            wait_for(lambda: server.shell(UNSEALED).strip() == "0")
        assert server.chat(None).http.get(f"{server.url}/healthz").status_code == 200
        assert "is intact" in server.run("verify_audit")


@pytest.fixture
def woken(monkeypatch):
    monkeypatch.setattr(sweeper, "wake_worker", (woken := []).append)
    return woken


@pytest.mark.parametrize("worker_died", [False, True])
def test_the_sweeper_finds_a_message_from_before_the_step(chat, woken, worker_died):
    chat.send("where is order 1002?")
    conversation = Conversation.objects.get().pk
    if worker_died:
        Lease.take(conversation)
    with at(-HOUR) as clock:
        sweeper.sweep()
        assert woken == []  # its worker may be alive
        clock.shift(15)
        sweeper.sweep()
        assert woken == [conversation]
        chat.work()
        assert chat.state["busy"] is False


def test_a_long_lease_is_left_alone_while_the_clock_is_right(chat, settings):
    settings.MODEL_TIMEOUT = 300
    chat.send("hello")
    (lease := Lease.take(Conversation.objects.get().pk)).extend(settings.MODEL_TIMEOUT)
    sweeper.sweep()
    assert Conversation.objects.get().lease_until == lease.conversation.lease_until


def test_a_write_whose_worker_died_before_the_step_is_looked_up(chat):
    chat.say("cancel order 1002")
    chat.post(f"actions/{chat.proposal['id']}/confirm")
    Action.objects.update(status="running", started_at=timezone.now())
    with at(-HOUR):
        chat.work()
    assert Action.objects.get().status == "unknown"


def test_a_card_from_before_the_step_still_expires_in_its_usual_time(chat):
    chat.say("cancel order 1002")
    with at(-HOUR) as clock:
        for minutes, status in [(0, "proposed"), (14, "proposed"), (2, "expired")]:
            clock.shift(timedelta(minutes=minutes))
            sweeper.sweep()
            assert Action.objects.get().status == status


def test_mail_that_failed_before_the_step_is_tried_again_after_its_usual_wait(shop, settings):
    working, settings.EMAIL_BACKEND = (
        settings.EMAIL_BACKEND,
        "django.core.mail.backends.smtp.EmailBackend",
    )
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    Mail.objects.create(to="ada@example.com", subject="Hello", body="Hello")
    outbox.send_queued()
    settings.EMAIL_BACKEND = working
    with at(-HOUR) as clock:
        outbox.send_queued()
        assert sent.outbox == []
        clock.shift(61)
        outbox.send_queued()
    assert len(sent.outbox) == 1


def test_a_reply_from_before_the_step_is_still_mailed_to_a_customer_who_has_left(chat):
    staff, url = api_for("agent"), f"/api/v1/inbox/conversations/{chat.id}/"
    staff.post(f"{url}take-over/")
    staff.post(f"{url}messages/", {"client_id": uuid4(), "text": "It ships today."}, format="json")
    with at(-HOUR):
        unread.mail_unread()
    assert "It ships today." in Mail.objects.get().body


def test_a_webhook_that_failed_before_the_step_is_tried_again_after_its_usual_wait(chat):
    Webhook.objects.create(url=f"http://127.0.0.1:{free_port()}/")
    chat.say("I want to talk to a human")
    send_webhooks()
    with at(-HOUR) as clock:
        send_webhooks()
        assert Delivery.objects.get().tries == 1
        clock.shift(11)
        send_webhooks()
    assert Delivery.objects.get().tries == 2


def test_the_hour_that_is_lived_again_does_not_count_against_rate_limits(shop, settings):
    settings.MESSAGES_PER_MINUTE = settings.CONVERSATIONS_PER_MINUTE = 1
    (guest := Chat(None)).say("hello")
    with at(-HOUR):
        assert guest.send("hello again").status_code == 202
        assert guest.send("and again").status_code == 429
        assert guest.api.post("/api/v1/conversations/").status_code == 201


def test_staff_who_left_before_the_step_do_not_stay_online(shop):
    team.set_availability(staff=ensure_account("sam", "agent"), available=True)
    with at(-HOUR) as clock:
        queue_sweeper.sweep()
        clock.shift(team.ONLINE_FOR + timedelta(seconds=1))
        assert not team.online().exists()


def test_the_health_check_follows_the_worker_and_not_the_clock(shop, client, monkeypatch):
    monkeypatch.setattr(heartbeat, "_beaten_at", float("-inf"))
    heartbeat.beat()
    with at(HOUR):
        assert client.get("/healthz").status_code == 200
    later = time.monotonic() + heartbeat.LASTS
    monkeypatch.setattr(heartbeat.time, "monotonic", lambda: later)
    with at(-HOUR):
        assert client.get("/healthz").status_code == 503
