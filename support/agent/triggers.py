"""The triggers that watch how a conversation is going, not what a message or a result says."""

from support.agent.state import Task
from support.agent.turn import Turn
from support.conversations.handoff import Handoff, Trigger
from support.workflows import WORKFLOWS

MAX_MISSES = 3
MAX_CORRECTIONS = 2
MAX_REPLANS = 2
# A reading under `SURE` is asked about. Between that and this, the agent goes on with less authority.
TRUSTED = 0.65


def watch_confidence(turn: Turn, task: Task) -> None:
    if WORKFLOWS[task.workflow].writes and task.heard[-1].confidence < TRUSTED:
        turn.degrade("low_confidence")


def watch_corrections(turn: Turn, before: dict[str, str], task: Task) -> None:
    """Choosing another colour is a change of mind. Naming another order or item is a correction."""
    wrong = any(
        before.get(step, now) != now
        for step, now in task.values.items()
        if step in ("order", "item")
    )
    turn.state.corrections = (
        turn.state.corrections + 1 if wrong and not task.heard[-1].additional else 0
    )
    if turn.state.corrections >= MAX_CORRECTIONS:
        turn.degrade("repeated_correction")


def watch_plans(turn: Turn, task: Task) -> None:
    assert turn.plan is not None
    state, said = turn.state, task.heard[-1].said.casefold()
    planned = turn.plan.fingerprint
    state.replans = (
        state.replans + 1 if said == state.planned[0] and planned != state.planned[1] else 0
    )
    state.planned = (said, planned)
    if state.replans >= MAX_REPLANS:
        turn.plan = None
        raise Handoff(Trigger.PLAN_CONFLICT, detail="One request led to three different writes.")


def watch_progress(turn: Turn) -> None:
    state = turn.state
    if turn.progressed and turn.miss is None:
        state.misses = []
    elif turn.miss and turn.plan is None:
        state.misses.append(turn.miss)
    if len(state.misses) >= MAX_MISSES:
        raise Handoff(Trigger.NO_PROGRESS, detail="; ".join(dict.fromkeys(state.misses)))
