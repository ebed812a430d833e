"""The manual's examples are run as they stand."""

import re
from pathlib import Path
from unittest.mock import Mock, patch

import pytest

from support.agent import shortcuts
from support.models import Action
from support.tools.declaration import TOOLS
from support.workflows import WORKFLOWS
from tests.claude_server import task
from tests.compliance.marked import tables_with

PAGE = Path(__file__).parents[2] / "docs/extending.md"
READ, WRITE, *_ = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)


@pytest.fixture(autouse=True)
def _throwaway(monkeypatch):
    monkeypatch.setattr(shortcuts, "_standing_in", shortcuts._standing_in.__wrapped__)  # no cache
    with patch.dict(TOOLS), patch.dict(WORKFLOWS):
        yield


@pytest.fixture
def warehouse(chat):
    exec(WRITE, {"tell_the_warehouse": (told := Mock())})
    assert "Which paper?" in chat.say("Wrap my order")
    assert chat.say("the gold one") == "Wrap order 1002 in gold paper?"
    told.assert_not_called()
    return told


def test_a_new_read_tool_and_its_workflow_take_one_file(chat):
    exec(READ, {})
    assert "Which order" in chat.say("My loyalty points")
    assert chat.say("order 1004") == "It earned 80 points."


def test_a_new_write_runs_once_it_is_confirmed(chat, warehouse):
    assert chat.say("yes") == "Order 1002 will be wrapped."
    warehouse.assert_called_once_with("1002", "gold", str(Action.objects.get(status="done").id))


def test_a_new_writes_free_text_stays_out_of_what_the_trail_keeps_for_good(chat):
    with_a_code = WRITE.replace("paper: str", 'paper: str\n    code: str = "for Zed Quill"')
    exec(with_a_code, {"tell_the_warehouse": Mock()})
    for text in ["Wrap my order", "the gold one", "yes"]:
        chat.say(text)
    assert Action.objects.get(status="done").arguments["code"] == "for Zed Quill"
    assert "audit_event" not in tables_with("zed quill")


def test_a_new_write_that_fails_goes_to_staff_and_is_not_repeated(chat, warehouse):
    warehouse.side_effect = ConnectionError
    assert "specialist" in chat.say("yes")
    assert (warehouse.call_count, Action.objects.get().status) == (1, "unknown")


def test_claude_is_offered_a_new_workflow_and_its_read_runs(chat, claude_server):
    exec(READ, {})
    claude_server.calls(task("points", order="1004"))
    assert chat.say("what did the throw earn me?") == "It earned 80 points."
    offered = {each["name"]: each["description"] for each in claude_server.requests[0]["tools"]}
    assert "loyalty points" in offered["task_points"]


def test_claude_can_answer_a_new_workflows_own_question(chat, claude_server):
    exec(WRITE, {"tell_the_warehouse": (told := Mock())})
    claude_server.calls(task("gift_wrap", order="1002", expect="question"))
    assert "Which paper?" in chat.say("can you wrap the shirt?")
    claude_server.calls(task("gift_wrap", task=1, order="1002", choices={"paper": "gold"}))
    assert chat.say("the shiny one") == "Wrap order 1002 in gold paper?"
    assert chat.say("yes") == "Order 1002 will be wrapped."
    told.assert_called_once()
