"""The triggers that watch how a conversation is going, and the rule against dead ends."""

import hashlib

from django.utils.translation import gettext as _

from support.agent.outcomes import Kind, Outcome
from support.agent.refusals import offer_person
from support.agent.state import Task
from support.agent.turn import Turn
from support.conversations.handoff import Handoff, Trigger

MAX_MISSES = 3
MAX_CORRECTIONS = 2
MAX_REPLANS = 2
REPEAT = "the same answer again"


def watch_corrections(turn: Turn, before: dict[str, str], task: Task) -> None:
    """Count corrections: another order or item is one, and another colour or a further item is not."""
    wrong = any(
        before.get(step, now) not in now
        for step, now in task.summary.items()
        if step in ("order", "item")
    )
    adds = bool(task.utterances) and task.utterances[-1].additional
    turn.state.corrections = turn.state.corrections + 1 if wrong and not adds else 0
    if turn.state.corrections >= MAX_CORRECTIONS:
        turn.degrade("repeated_correction")


def watch_plans(turn: Turn, task: Task) -> None:
    """Hand off when the same words keep leading to different writes."""
    outcome, state = turn.outcome, turn.state
    assert outcome.plan is not None
    said, planned = "\n".join(turn.said or [task.said]).casefold(), outcome.plan.fingerprint
    replanned = said == state.planned[0] and planned != state.planned[1]
    state.replans, state.planned = (state.replans + 1 if replanned else 0), (said, planned)
    if state.replans >= MAX_REPLANS:
        detail = "One request led to three different writes."
        outcome.kind, outcome.plan = Kind.REFUSAL, None
        outcome.handoff = Handoff(Trigger.PLAN_CONFLICT, detail=detail)


def watch_progress(turn: Turn, *, typed: bool) -> None:
    """Count the turns in a row that got nowhere. The second offers only a person, the third gets one.

    After a `typed` message, a reply that only repeats the last one got nowhere too.
    """
    state, shown = turn.state, [each for each in turn.outcomes if not each.queued]
    is_repeat = _is_repeat(turn, shown) and typed
    miss = next((each.miss for each in shown if each.miss), REPEAT if is_repeat else None)
    if miss is None or any(each.plan for each in shown):
        if any(map(_moves_on, shown)):
            state.misses = []
        return
    state.misses.append(miss)
    if len(state.misses) >= MAX_MISSES:
        detail = "; ".join(dict.fromkeys(state.misses))
        turn.begin(Kind.CHAT, handoff=Handoff(Trigger.NO_PROGRESS, detail=detail))
    elif is_repeat or len(state.misses) == MAX_MISSES - 1:
        _offer_only_a_person(turn, shown, miss, is_repeat=is_repeat)


def _is_repeat(turn: Turn, shown: list[Outcome]) -> bool:
    text = "\n".join(reply.text for each in shown for reply in each.replies)
    answers = any(each.miss or each.kind in (Kind.FACTS, Kind.REFUSAL) for each in shown)
    before = turn.state.last_reply
    turn.state.last_reply = hashlib.sha256(text.encode()).hexdigest()[:12] if answers else ""
    return bool(text and before) and before == turn.state.last_reply


def _moves_on(outcome: Outcome) -> bool:
    if outcome.kind is Kind.QUESTION:
        return outcome.task is None or outcome.task.changed_this_turn
    return outcome.kind not in (Kind.CHAT, Kind.THANKS)


def _offer_only_a_person(turn: Turn, shown: list[Outcome], miss: str, *, is_repeat: bool) -> None:
    """What is new in the reply is still said. The buttons of earlier replies still work."""
    has_offered, causes = False, []
    for outcome in shown:
        says_nothing_new = outcome.miss and outcome.kind in (Kind.CHAT, Kind.QUESTION, Kind.CARD)
        if is_repeat or says_nothing_new:
            # The cause stays, and the question that followed it goes.
            causes += [each for each in outcome.replies[:-1] if each.lead == outcome.miss]
            outcome.replies, outcome.shows_card = [], False
        if outcome.replies and outcome.offered and outcome.miss:
            has_offered = True  # its own words end in an offer to ask the team
        else:
            outcome.buttons, outcome.offered = {}, None
    if has_offered:
        return
    turn.begin(Kind.CHAT, miss=miss, keeps_buttons=True).replies += causes
    if is_repeat and all(each.kind is Kind.REFUSAL or not each.miss for each in shown):
        turn.say(_("My last answer is all I have on that. Would you like me to bring in a person?"))
    else:
        turn.say(_("I'm not getting this right. Would you like me to bring in a person?"))
    offer_person(turn, on_yes=True)
