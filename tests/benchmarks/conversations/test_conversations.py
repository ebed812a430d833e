import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from anthropic import AsyncAnthropic
from django.conf import settings

from orders.deadlines import finish
from tests.benchmarks.conversations import answering, recordings, reports
from tests.benchmarks.conversations.exchange import Exchange, Unanswered
from tests.benchmarks.conversations.messages_api import answered_by
from tests.cast import store_data
from tests.loopback import Loopback, QuietHandler

RECORDED = sorted(Path(__file__).with_name("recorded").glob("*.json"))
COMMAND = [sys.executable, "-m", "tests.benchmarks.conversations"]
GUEST = {"id": "guest", "email": "ada@example.com", "scenario": "Cancel your order 1002."}
LOOK_UP = {
    "name": "look_up",
    "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}},
}


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_a_recorded_conversation_ends_as_it_did(path, db, request):
    recording = json.loads(path.read_bytes())
    if recordings.needs_outside_data(recording):
        request.getfixturevalue("outside_data")
    play = recordings.replay(recording)
    story = "\n".join(text for _source, text in play.lines)
    assert recordings.outcome_of(play) == recording["outcome"], story


def a_guest_who_cancels(request):
    """The next move of a customer who reads only the request."""
    screen = request["messages"][0]["content"]
    if "is cancelled" in screen:
        return {"text": "", "calls": [{"name": "end", "input": {"why": "done"}}]}
    if "[Confirm]" in screen:
        return {"text": "", "calls": [{"name": "press", "input": {"label": "Confirm"}}]}
    if "Your code is " in screen:
        return {"text": screen.partition("Your code is ")[2][:6], "calls": []}
    return {"text": GUEST["email"] if "your email" in screen else "Cancel order 1002", "calls": []}


@pytest.fixture
def command(tmp_path):
    (tmp_path / "store.json").write_text(json.dumps(store_data()))
    (tmp_path / "scenarios.jsonl").write_text(json.dumps(GUEST))
    shop = ["--store", tmp_path / "store.json", "--scenarios", tmp_path / "scenarios.jsonl"]
    return [*COMMAND, *shop, "--no-key"]


def test_a_run_is_killed_goes_on_with_the_api_and_its_recording_replays(command, tmp_path, db):
    class Claude(QuietHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            move = a_guest_who_cancels(request)
            asked.append(move)
            if len(asked) == 3:  # the code has been mailed, and not yet typed
                running.kill()
            content = [{"type": "tool_use", **call} for call in move["calls"]]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            body = {"content": content or [{"type": "text", "text": move["text"]}]}
            self.wfile.write(json.dumps(body).encode())

    asked, folder = [], tmp_path / "run"
    with Loopback(Claude) as api:
        environ = os.environ | {"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": api.url}
        for _start in range(2):
            running = subprocess.Popen([*command, "--out", folder], cwd=settings.ROOT, env=environ)
            running.wait(240)
    assert (running.returncode, len(asked)) == (0, 6)
    transcript = (folder / "transcripts/guest.1.md").read_text()
    assert transcript.count("Customer: Cancel order 1002") == 1
    recording = json.loads((folder / "recordings/guest.1.json").read_bytes())
    assert recording["outcome"]["writes"] == [["cancel_order", "done", "44.50"]]
    assert recordings.outcome_of(recordings.replay(recording)) == recording["outcome"]


def test_the_products_requests_are_told_apart_answered_and_never_sent():
    def ask(role, request):
        if request["messages"][0]["content"] == "Wait":
            raise Unanswered(role)
        return {"text": role, "calls": []}

    def send(text, **request):
        messages = [{"role": "user", "content": text}]
        return finish(sdk.messages.create(max_tokens=9, messages=messages, **request), 60)

    with Loopback(QuietHandler) as refusing, answered_by(ask):
        sdk = AsyncAnthropic(api_key="key", base_url=refusing.url, max_retries=0)
        assert send("Hi", model=settings.FAST_MODEL).content[0].text == "check"
        assert send("Hi", model=settings.FAST_MODEL, tools=[LOOK_UP]).content[0].text == "agent"
        with pytest.raises(Unanswered, match="agent"):
            send("Wait", model=settings.MODEL)


@pytest.fixture
def exchange(tmp_path):
    exchange = Exchange(tmp_path)
    for number in (1, 2, 3):
        messages = [{"role": "user", "content": f"Message {number}. " + "x" * 15_000}]
        with pytest.raises(Unanswered):
            exchange.ask(
                f"agent-{number}-1",
                {"system": "Be kind.", "tools": [LOOK_UP], "messages": messages},
            )
    return exchange


def test_a_batch_holds_its_share_in_pages_and_the_system_prompt_once(exchange, capsys):
    answering.main([str(exchange.folder), "next", "agent", "--share", "2/2", "--wait", "0"])
    printed = capsys.readouterr().out
    [page] = [line.removeprefix("cat ") for line in printed.split("\n") if line.startswith("cat ")]
    whole = printed + Path(page).read_text()
    assert len(printed) < 28_000
    assert (whole.count("x" * 15_000), whole.count("Be kind."), whole.count("look_up")) == (2, 1, 1)
    assert "Message 2" not in whole


def test_a_faulty_answer_is_named_and_the_sound_one_is_kept(exchange):
    answers = {
        "agent-1-1": {"text": "Hello."},
        "agent-2-1": {"calls": [{"name": "refund", "input": {}}]},
        "agent-3-1": {"calls": [{"name": "look_up", "input": {"order": 7}}]},
    }
    answerer = answering.Answerer(exchange.folder, "agent", (1, 1))
    unknown, mistyped = answerer.take_answers(json.dumps(answers))
    assert unknown.startswith("agent-2-1: refund is not among the tools")
    assert mistyped == "agent-3-1: at $.order, 7 is not of type 'string'"
    assert exchange.pending() == ["agent-2-1", "agent-3-1"]


def test_pass_hat_k_is_the_chance_that_k_trials_all_pass():
    trials = {"a": [True, True, False], "b": [True, True, True]}
    results = [{"task": task, "passed": each} for task in trials for each in trials[task]]
    assert [reports.pass_hat(results, k) for k in (1, 2, 3)] == pytest.approx([5 / 6, 2 / 3, 1 / 2])
