"""A workflow is declared once. Its button and its tool for Claude derive from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django_stubs_ext import StrOrPromise

from support.agent.requests import Intent
from support.agent.state import Task
from support.agent.turn import Turn
from support.tools.declaration import Tool, WriteTool

Run = Callable[[Turn], str | None]

WORKFLOWS: dict[str, "Workflow"] = {}


@dataclass(frozen=True, kw_only=True)
class Workflow:
    """Use an instance as a decorator.

    The function runs from the top on every turn of its task. It can return the name of another
    workflow, which then takes the task over.
    """

    name: str
    topic: str
    label: StrOrPromise  # its button
    about: str = ""  # when to choose it, for Claude. Empty if Claude does that job in its own words
    tools: Sequence[Tool[Any, Any]]
    takes: Sequence[str] = ("order", "choices")  # the fields of `Values` that Claude may give
    family: str = ""  # one of a family can replace another, and keeps what was said
    asks_staff: bool = False  # all that it can do is to have staff look into something
    comes_last: bool = False  # its card sums up what other tasks change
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

    @property
    def needs_sign_in(self) -> bool:
        return any(tool.needs_sign_in for tool in self.tools)

    @property
    def needs_card(self) -> bool:
        return any(tool.needs_confirmation for tool in self.writes)


def topic_of(intents: Sequence[str], task: Task | None) -> str:
    """Say what a turn was about. An answer is about the `task` that it is for."""
    for intent in intents:
        if intent in (Intent.HUMAN, Intent.COMPLAINT):
            return str(intent)
    for intent in intents:
        if intent in WORKFLOWS:
            return WORKFLOWS[intent].topic
    goes_on = {Intent.ANSWER, Intent.NEVER_MIND, Intent.CONFIRM, Intent.STRAY_YES, Intent.NEW_CODE}
    return WORKFLOWS[task.workflow].topic if task and set(intents) <= goes_on else "other"
