"""Applies commands to the task state: corrections, changes of mind, side questions, several requests.

This is the only place that knows about those, so no workflow has to.
"""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from orders.prose import join_sentences
from support.agent.commands import SURE, Intent
from support.agent.follow_ups import in_context
from support.agent.refusals import ask_for_exception, offer_person
from support.agent.state import Heard, Task
from support.agent.turn import Turn
from support.conversations.handoff import Handoff, Trigger
from support.models import Status
from support.tools import actions
from support.workflows import MENU, WORKFLOWS, Workflow, workflow_for
from support.workflows.question import say_unknown

MAX_TASKS = 6
# A look-up that got no further than one of these is not worth resuming.
OPENING_STEPS = ("order", "product", "question")
NOT_UNDERSTOOD = "not understood"
HANDOFFS: dict[str, Trigger] = {
    Intent.SAFETY: Trigger.SAFETY,
    Intent.ACCOUNT_SECURITY: Trigger.ACCOUNT_SECURITY,
    Intent.FRAUD: Trigger.FRAUD,
    Intent.DISPUTE: Trigger.DISPUTE,
    Intent.HUMAN: Trigger.CUSTOMER_REQUEST,
    Intent.COMPLAINT: Trigger.COMPLAINT,
    Intent.EXCEPTION: Trigger.EXCEPTION_REQUEST,
}


def apply_commands(turn: Turn, commands: Sequence[Heard]) -> None:
    begun: list[Task] = []  # by these commands, in the order that they were asked for
    if len(commands) == 1:
        commands = in_context(turn, commands[0])
    for heard in commands:
        heard.focus, heard.earlier = turn.state.focus, turn.state.mentioned
        if heard.confidence < SURE:
            _check_meaning(turn, heard)
        elif workflow_for(heard.intent):
            _take_request(turn, heard, begun)
        elif heard.intent == Intent.ANSWER:
            _take_answer(turn, heard, begun)
        elif heard.intent == Intent.NEVER_MIND:
            _drop_task(turn, quietly=len(commands) > 1)
        elif heard.intent not in HANDOFFS and (
            len(commands) == 1 or heard.intent == Intent.ARE_YOU_HUMAN
        ):
            _chat(turn, heard)
    _remember_reference(turn, commands)
    # After the rest, so that staff see whatever else was asked for in the same breath.
    wanted = {heard.intent: heard for heard in commands if heard.confidence >= SURE}
    for intent, trigger in HANDOFFS.items():
        if intent in wanted:
            if intent == Intent.EXCEPTION:
                ask_for_exception(turn)
            raise Handoff(trigger, detail=wanted[intent].said)
    if Intent.NO_CODE in wanted:
        raise Handoff(Trigger.CUSTOMER_REQUEST, "cannot_get_code", wanted[Intent.NO_CODE].said)
    if not turn.replies and not any(task.stirred for task in turn.state.tasks):
        _chat(turn, commands[-1])


def _remember_reference(turn: Turn, commands: Sequence[Heard]) -> None:
    """After "can 1311 still be cancelled?", "cancel it" is about 1311, however that was answered."""
    for heard in commands:
        workflow = workflow_for(heard.intent)
        if heard.order and not (workflow and workflow.topic in ("search", "cart")):
            turn.state.mentioned = heard.order


def _take_request(turn: Turn, heard: Heard, begun: list[Task]) -> None:
    state, workflow = turn.state, workflow_for(heard.intent)
    assert workflow is not None
    current = begun[-1] if begun else state.task
    if current and _continues(current, heard, workflow, same_breath=bool(begun)):
        heard.additional |= bool(begun)
        heard.step = heard.step or (None if begun else current.step)
        current.hear(heard)
        return
    task = Task(workflow=workflow.name, heard=[heard])
    if current and not begun:
        before = WORKFLOWS[current.workflow]
        same_order = heard.order in (None, state.focus) and not heard.additional
        if current.step == "resume" or (not before.writes and current.step in OPENING_STEPS):
            state.tasks.pop(0)
        elif workflow.writes and same_order and before.family == workflow.family != "":
            # "Make it an exchange instead" keeps the order, the item and the reason.
            task.heard = [*current.heard, heard]
            _drop_task(turn, quietly=True)
        elif workflow.writes and heard.additional:
            state.tasks = [*state.tasks, task][:MAX_TASKS]
            turn.say(_("I'll do that next."))
            turn.show_card_again = True
            return
        elif any(tool.needs_confirmation for tool in workflow.writes):
            current.set_aside = True
    # Answers come first: they need nothing from the customer, and then the card is the last word.
    place = len(begun) if workflow.writes else sum(not WORKFLOWS[t.workflow].writes for t in begun)
    begun.append(task)
    state.tasks.insert(place, task)
    del state.tasks[MAX_TASKS:]


def _continues(task: Task, heard: Heard, asked: Workflow, *, same_breath: bool) -> bool:
    """Whether a request is more about this task, and not a new one."""
    workflow = WORKFLOWS[task.workflow]
    has_value = heard.wanted or heard.address or heard.reason or heard.quantity or heard.coupon
    if asked is not workflow and not (heard.intent in workflow.absorbs and has_value):
        return False
    if not same_breath and not heard.additional:
        return True
    # More items of one order share a card, unless they are there for another reason.
    last = task.heard[-1]
    order = last.order or (heard.focus if "order" in task.values else None)
    return (
        bool(workflow.family) and _agree(heard.order, order) and _agree(heard.reason, last.reason)
    )


def _agree(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other


def _take_answer(turn: Turn, heard: Heard, begun: list[Task]) -> None:
    state = turn.state
    refused = state.finished and WORKFLOWS[state.finished.workflow].writes
    if not state.tasks and heard.address and not refused:
        state.tasks = [Task(workflow="shipping_address", heard=[heard])]
        return
    if not state.tasks and state.finished:
        state.tasks, state.finished = [state.finished], None
    elif not state.tasks and (heard.order or heard.which_order):
        state.tasks = [Task(workflow="order_status", heard=[heard])]
        return
    if task := begun[-1] if begun else state.task:
        heard.step = heard.step or task.step
        task.hear(heard)
    else:
        _chat(turn, heard)


def _drop_task(turn: Turn, *, quietly: bool) -> None:
    state = turn.state
    task = state.tasks.pop(0) if state.tasks else None
    state.finished, turn.progressed = None, True
    if task and turn.card and turn.card.id == task.action:
        turn.effects.append(partial(actions.overrule, turn.card, Status.DECLINED, ""))
        turn.card = None
    if not quietly:
        turn.say(_("No problem, I haven't changed anything.") if task else _("No problem."))


def _check_meaning(turn: Turn, heard: Heard) -> None:
    """An unsure reading is offered as a button. Nothing rests on it until that is pressed."""
    workflow = workflow_for(heard.intent)
    if workflow and not workflow.writes:
        # Looking something up does no harm, and beats asking.
        heard.confidence = SURE
        _take_request(turn, heard, [])
        return
    if heard.intent in (Intent.THANKS, Intent.GREETING):
        _chat(turn, heard)
        return
    turn.miss = NOT_UNDERSTOOD
    if workflow:
        turn.say(_("I'm not sure I understood. Is this what you'd like?"))
        label = str(workflow.label)
        turn.buttons[label] = heard.model_copy(update={"confidence": 1})
        turn.offered = label
        offer_person(turn)
    elif heard.intent in HANDOFFS:
        turn.say(_("Would you like me to bring in a person from our team?"))
        offer_person(turn, on_yes=True)
    else:
        _chat(turn, heard.model_copy(update={"intent": Intent.OTHER}))


def _chat(turn: Turn, heard: Heard) -> None:
    busy = turn.state.task is not None
    match heard.intent:
        case Intent.THANKS:
            turn.say(_("You're welcome!"))
            turn.thanked = not busy
            return
        case Intent.ARE_YOU_HUMAN:
            turn.say(_("I'm an AI assistant, not a person. You can ask for a person at any time."))
            offer_person(turn)
            return
        case Intent.GREETING:
            lead = _("Hello!") if busy else _("Hello! I'm the shop's AI assistant. How can I help?")
        case Intent.SMALL_TALK:
            lead = _("I'm an AI assistant, and best at orders, returns and products.")
        case Intent.ANNOYED:
            lead = _("I'm sorry about that.")
            if not busy:
                lead = join_sentences(
                    lead, _("Tell me what went wrong and I'll try to put it right.")
                )
            turn.miss = NOT_UNDERSTOOD
        case Intent.OTHER if not busy and heard.said.rstrip().endswith(("?", "？")):
            say_unknown(turn, heard.said)
            return
        case _other:
            lead = _("Sorry, I didn't catch that.")
            if not busy:
                lead = join_sentences(
                    lead, _("Could you put it another way, or pick one of these?")
                )
            turn.miss = NOT_UNDERSTOOD
    turn.say(lead)
    if not busy:
        for name in MENU:
            turn.offer(str(WORKFLOWS[name].label), name)
    if turn.miss:
        offer_person(turn)
