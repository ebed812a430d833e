import io
import socket
from contextlib import suppress

import pytest
from django.core.cache import caches
from django.core.management import CommandError, call_command
from django.utils import timezone

from audit.monitoring.checks import Finding, Verdict
from config.operations import heartbeat
from orders.stores.builtin.store import BuiltinStore
from support.models import DailyUsage
from tests.servers import environment, run


@pytest.fixture
def doctor(db, monkeypatch):
    monkeypatch.setattr("config.health.migrate", lambda: None)  # done, and slow

    def examine():
        with suppress(CommandError):
            call_command("doctor", stdout=(out := io.StringIO()))
        return " ".join(out.getvalue().split())

    return examine


@pytest.fixture
def dead_port():
    """Ours for as long as the test runs, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_an_empty_data_folder_has_notes_and_no_failure(tmp_path):
    done = run("doctor", env=environment(tmp_path / "data"))
    assert "FAIL" not in done.stdout
    assert "Run `counterhand serve`" in done.stdout


def test_each_service_that_is_down_is_named_with_its_remedy_and_no_password(tmp_path, dead_port):
    where = f"me:hunter2@127.0.0.1:{dead_port}"
    env = environment(
        tmp_path,
        DATABASE_URL=f"postgres://{where}/shop",
        REDIS_URL=f"redis://{where}/0",
        EMAIL_URL=f"smtp://{where}",
        COUNTERHAND_IDENTITY_SECRET="hunter2",
        COUNTERHAND_URL="https://help.shop.example",
    )
    done = run("doctor", env=env, check=False)
    assert done.returncode == 1
    assert "To be mended: database, broker, mail, secrets, address." in done.stderr
    assert all(f"{name}_URL" in done.stdout for name in ("DATABASE", "REDIS", "EMAIL"))
    assert "hunter2" not in done.stdout + done.stderr


def test_each_model_is_asked_for_real(doctor, claude_server):
    claude_server.text("OK")
    claude_server.fail(404)
    assert "ok model claude-haiku-5-5 answers. FAIL model 404" in doctor()


def test_spending_is_shown_and_a_model_with_no_price_is_named(doctor, claude_server, settings):
    settings.MODEL_PRICES = {settings.FAST_MODEL: "1/5"}
    DailyUsage.objects.create(day=timezone.localdate(), guests=True, microdollars=9_000_000)
    claude_server.text("OK")
    claude_server.text("OK")
    said = doctor()
    assert "note spending Guests, today: $9.00 of $10.00." in said
    assert "ok spending Guests, this month: $9.00 of $100.00." in said
    assert "claude-sonnet-5-6 has no known price, so it is counted at 1/5." in said


def test_a_store_adds_its_own_checks(doctor, monkeypatch):
    def diagnose(store):
        yield Finding(Verdict.NOTE, "A scope is missing.", "Grant it.")
        raise TimeoutError("No answer.")

    monkeypatch.setattr(BuiltinStore, "diagnose", diagnose, raising=False)
    assert "note store A scope is missing. Grant it. FAIL store No answer." in doctor()


def test_a_server_is_ready_only_while_a_worker_takes_tasks(db, client, monkeypatch):
    caches["pulse"].clear()
    assert client.get("/livez").status_code == 200
    answer = client.get("/healthz")
    assert (answer.status_code, answer.json()["status"]) == (503, "no worker is taking turns")
    monkeypatch.setattr(heartbeat, "_beaten_at", float("-inf"))
    heartbeat.beat()
    assert client.get("/healthz").status_code == 200
