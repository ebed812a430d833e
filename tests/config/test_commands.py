"""The `counterhand` command, run as a user runs it, each time on an empty data folder."""

import json
import socket
from pathlib import Path

import pytest

from tests.cast import store_data
from tests.servers import environment, run


@pytest.fixture
def counterhand(tmp_path):
    return lambda *arguments: run(*arguments, env=environment(tmp_path / "data"), check=False)


@pytest.fixture
def store(tmp_path):
    (path := tmp_path / "store.json").write_text(json.dumps(store_data()))
    return path


def test_the_scripted_conversations_meet_their_expectations(counterhand, store, tmp_path):
    files = sorted((Path(__file__).parents[1] / "conversations").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_text().splitlines()]
    (script := tmp_path / "all.jsonl").write_text("\n".join(lines))
    done = counterhand("simulate", script, "--store", store)
    assert (done.returncode, done.stderr) == (0, "")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [
        json.loads(line)["id"] for line in lines
    ]
    assert not (tmp_path / "data").exists()


def test_simulate_starts_each_conversation_afresh_and_exits_1_on_a_mismatch(
    counterhand, store, tmp_path
):
    cancel = {"id": "a", "customer": "c1", "turns": ["cancel order 1002", {"confirm": True}]}
    (script := tmp_path / "a.jsonl").write_text(
        f"{json.dumps(cancel)}\n\n{json.dumps(cancel | {'expect': {'done': []}})}"
    )
    done = counterhand("simulate", script, "--store", store)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (
        first["actions"]
        == second["actions"]
        == [{"tool": "cancel_order", "status": "done", "order": "1002"}]
    )
    assert first["turns"][0] | {"reply": ""} == {
        "topic": "cancel",
        "reply": "",
        "proposal": "cancel_order",
        "handoff": None,
        "reader": "embedded",
        "model_calls": 0,
    }
    assert done.returncode == 1
    assert "a: done is ['cancel_order'], not []" in done.stderr


def test_simulate_names_a_bad_line_before_playing_any(counterhand, store, tmp_path):
    (script := tmp_path / "a.jsonl").write_text('{"id": "a", "turns": ["hi"]}\n{"id": "b"}')
    done = counterhand("simulate", script, "--store", store)
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 2: turns: Field required" in done.stderr


def test_one_bad_file_or_a_dry_run_imports_nothing(counterhand, store, tmp_path):
    assert counterhand("import_data", store, "--dry-run").returncode == 0
    failed = counterhand("import_data", store, tmp_path / "missing.json")
    assert (failed.returncode, "missing.json" in failed.stderr, "Traceback" in failed.stderr) == (
        1,
        True,
        False,
    )
    assert counterhand("shell", "-v", "0", "-c", "print(Order.objects.count())").stdout == "0\n"


def test_a_token_is_the_last_line_and_no_secret_is_left_readable(counterhand, tmp_path):
    token = counterhand("create_token", "pat", "--role", "agent").stdout.splitlines()[-1]
    files = filter(Path.is_file, (tmp_path / "data").rglob("*"))
    assert len(token) > 40
    assert not any(token.encode() in file.read_bytes() for file in files)
    assert {
        path.stat().st_mode & 0o077 for path in [tmp_path / "data", tmp_path / "data/secret-key"]
    } == {0}
    assert "another role" in counterhand("create_token", "pat", "--role", "supervisor").stderr


def test_a_busy_port_and_a_worker_without_redis_say_what_to_do(counterhand):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try --port" in counterhand("serve", "--port", taken.getsockname()[1]).stderr
    assert "needs REDIS_URL" in counterhand("worker").stderr
