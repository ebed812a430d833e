"""A real server's metrics, logs and shutdown."""

import json
import signal
import threading

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from config.operations.logs import JsonFormatter
from tests.claude_server import ClaudeServer, task
from tests.servers import Server, environment, run, wait_for
from tests.sockets import frame, listen, texts

PUBLIC = {"COUNTERHAND_URL": "https://help.shop.example", "COUNTERHAND_PROXIES": "127.0.0.1"}
SCRAPER = {"Authorization": "Bearer scrape-me", "Host": "10.0.0.7:8000"}


@pytest.fixture(scope="module")
def claude():
    with ClaudeServer() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def shared(tmp_path_factory, claude):
    with Server(
        tmp_path_factory.mktemp("operating"),
        COUNTERHAND_METRICS_TOKEN="scrape-me",
        COUNTERHAND_LOG_LEVEL="info",
        ANTHROPIC_API_KEY=claude.key,
        ANTHROPIC_BASE_URL=claude.url,
    ) as running:
        yield running


@pytest.fixture
def server(shared):
    if any(
        process.poll() is not None for process in shared.processes.values()
    ):  # a test stopped it
        shared.kill()
        shared.start()
    return shared


def scrape(server):
    text = httpx2.get(f"{server.url}/metrics", headers=SCRAPER).raise_for_status().text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {(s.name.removeprefix("counterhand_"), *s.labels.values()): s.value for s in samples}


def test_the_deployment_checks_are_clean(tmp_path):
    done = run("check", "--deploy", "--fail-level", "WARNING", env=environment(tmp_path, **PUBLIC))
    assert "no issues" in done.stdout


def test_metrics_need_their_token_and_are_off_without_one(server, client):
    wrong = [{}, {"Authorization": "Bearer"}, {"Authorization": "Bearer scrape"}]
    assert {httpx2.get(f"{server.url}/metrics", headers=h).status_code for h in wrong} == {401}
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_metrics_follow_the_queue_the_sockets_and_the_requests(server, claude):
    before, chat = scrape(server), server.chat()
    claude.fail(400)  # for the brief
    chat.say("I want a person")
    wait_for(lambda: not claude.script)
    with listen(chat) as socket:
        frame(socket)
        after = scrape(server)
    started = ("http_requests_total", "/api/v1/conversations/", "201")
    assert after[started] == before.get(started, 0) + 1
    assert after["backlog", "escalations"] == before["backlog", "escalations"] + 1
    assert after["backlog_seconds", "escalations"] > 0
    assert (after["ready",], after["mode", "full"], after["sockets",]) == (1, 1, 1)


def test_the_log_names_routes_and_never_paths(server):
    httpx2.put(f"{server.url}/api/v1/store/customers/ada@example.com/?q=Ada")
    wait_for(lambda: "/store/customers/" in server.log.read_text())
    log = server.log.read_text()
    [entry] = [json.loads(line) for line in log.splitlines() if "/store/customers/" in line]
    assert (entry["route"], entry["status"]) == ("/api/v1/store/customers/<path:id>/", 401)
    assert "ada@" not in log


def test_a_failure_is_logged_with_its_frames_and_without_its_data(db, client, monkeypatch, caplog):
    private = "ada@example.com"

    def fail(*_, **__):
        try:
            int(private)
        except ValueError as error:
            raise RuntimeError(private) from error

    monkeypatch.setattr("support.conversations.customer.start_conversation", fail)
    client.raise_request_exception = False
    client.post(f"/api/v1/conversations/?{private}", {}, "application/json")
    line = JsonFormatter().format(caplog.records[-1])
    entry = json.loads(line)
    assert (entry["error"], entry["route"]) == ("RuntimeError", "/api/v1/conversations/")
    assert all(part in entry["traceback"] for part in ("Traceback", "ValueError", "in fail"))
    assert private not in line


def test_a_stop_lets_the_turn_under_way_finish(server, claude):
    chat, asked, answer = server.chat(), threading.Event(), threading.Event()
    claude.calls(
        task("order_status", order="1003"),
        before=lambda: (asked.set(), answer.wait(30)),
    )
    worker = server.processes.get("worker", server.processes["web"])
    with listen(chat) as socket:
        chat.send("any news on 1003 then?")
        assert asked.wait(30)
        worker.send_signal(signal.SIGTERM)
        wait_for(lambda: "Stopping" in server.log.read_text())
        answer.set()
        while not (said := texts(frame(socket), "agent")):
            pass
    assert "1Z1003" in said[0]
    assert worker.wait(30) == 0
    assert "Traceback" not in server.log.read_text()
