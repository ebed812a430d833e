"""A model can report one request twice, in the same words or in others. It is carried out once."""

from collections.abc import Hashable, Sequence

from support.agent.commands import Command, Intent
from support.agent.state import Heard, Task
from support.tools.gate import Plan
from support.workflows import workflow_for
from support.workflows.matching import words

WORDING = {"text", "item", "wanted", "confidence", "additional", "answer"}
# These count from what the cart holds, so a second run would plan a different write.
RELATIVE = ("cart_remove", "undo")


def without_repeats(commands: Sequence[Heard], turn_seq: int) -> list[Heard]:
    """Drops each command that says what an earlier one did, and marks the rest as one turn's."""
    kept: list[Heard] = []
    seen: set[Hashable] = set()
    for heard in commands:
        if (meaning := _meaning(heard)) in seen:
            continue
        if heard.intent == Intent.NEVER_MIND:
            seen.clear()  # what they took back, they may ask for again
        seen.add(meaning)
        heard.turn_seq = turn_seq
        kept.append(heard)
    return kept


def is_repeat(task: Task, plan: Plan) -> bool:
    """Whether another task has planned this write for the same turn, with nothing said since."""
    return any(mark in task.planned_by_others for mark in _marks(task, task.heard[-1], plan))


def tell_the_others(tasks: Sequence[Task], plan: Plan) -> None:
    """The first task has planned a write. Other words can lead one that is waiting to the same."""
    task, *waiting = tasks
    marks = {mark for heard in task.heard for mark in _marks(task, heard, plan)}
    for other in waiting:
        other.planned_by_others = sorted(marks.union(other.planned_by_others))


def _meaning(heard: Heard) -> Hashable:
    workflow = workflow_for(heard.intent)
    if heard.intent == Intent.NEVER_MIND:
        return heard.intent
    # A change is settled by its values. A question, or a product with no name, is in the text.
    by_values = workflow and workflow.writes and (heard.item or workflow.topic != "cart")
    values = heard.model_dump_json(include={*Command.model_fields, "picks"} - WORDING)
    return values, words(heard.item), words(heard.wanted), "" if by_values else heard.text


def _marks(task: Task, heard: Heard, plan: Plan) -> list[str]:
    if not heard.turn_seq:
        return []
    # Not the plan's fingerprint, which has the quote: the first write changes that.
    marks, asked = [f"{plan.tool.name} {plan.write.model_dump_json()}"], task.heard[0].intent
    if asked in RELATIVE:
        marks.append(f"{asked} {getattr(plan.write, 'sku', '')}")
    return [f"{heard.turn_seq} {mark}" for mark in marks]
