from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django_stubs_ext import StrOrPromise

from support.agent.commands import Intent
from support.agent.state import Heard, State
from support.agent.turn import Turn
from support.tools.declaration import Tool, WriteTool

Run = Callable[[Turn], None]

WORKFLOWS: dict[str, "Workflow"] = {}


@dataclass(frozen=True, kw_only=True)
class Workflow:
    """Use an instance as a decorator. The function runs from the top on every turn of its task."""

    name: str
    topic: str
    label: StrOrPromise  # its button
    about: str  # when to choose it, for Claude
    tools: Sequence[Tool[Any, Any]]
    hints: dict[str, str] = field(default_factory=dict)  # further intents that lead here
    absorbs: Sequence[str] = ()  # intents that, with a value, correct this task and start no other
    family: str = ""  # one of a family can replace another, and keeps what was heard
    asks_staff: bool = False  # all that it can do is to have staff look into something
    run: Run = field(init=False)

    def __call__(self, run: Run) -> Run:
        object.__setattr__(self, "run", run)
        WORKFLOWS[self.name] = self
        return run

    @property
    def tool_names(self) -> list[str]:
        return [tool.name for tool in self.tools]

    @property
    def writes(self) -> list[WriteTool[Any]]:
        return [tool for tool in self.tools if isinstance(tool, WriteTool)]


def workflow_for(intent: str) -> Workflow | None:
    hinted = (workflow for workflow in WORKFLOWS.values() if intent in workflow.hints)
    return WORKFLOWS.get(intent) or next(hinted, None)


def topic_of(commands: Sequence[Heard], state: State) -> str:
    for heard in commands:
        if heard.intent in (Intent.HUMAN, Intent.COMPLAINT):
            return str(heard.intent)
    for heard in commands:
        if workflow := workflow_for(heard.intent):
            return workflow.topic
    task = state.task or state.finished
    if task and all(heard.intent in (Intent.ANSWER, Intent.NEVER_MIND) for heard in commands):
        return WORKFLOWS[task.workflow].topic
    return "order_status" if any(heard.order for heard in commands) else "other"
