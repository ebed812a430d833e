"""Starts, orders and drops tasks, for both readers and for buttons.

Corrections, side questions and several requests at once are handled here, so no workflow has to.
"""

from functools import partial

from django.utils.translation import gettext as _

from support.agent.outcomes import Kind
from support.agent.refusals import ask_for_exception
from support.agent.requests import Intent, Request, Values
from support.agent.state import Task
from support.agent.turn import Turn
from support.conversations.changes import customer_of
from support.conversations.handoff import Handoff, Trigger
from support.models import Action, Consent, Conversation, Status
from support.tools import actions
from support.tools.declaration import write_tool_named
from support.workflows import WORKFLOWS

MAX_TASKS = 12
MAX_PASSED_OVER = 2
# A look-up that got no further than one of these is not worth resuming.
OPENING_STEPS = ("order", "product", "question")
# The most urgent comes first.
HANDOFFS: dict[str, Trigger] = {
    Intent.SAFETY: Trigger.SAFETY,
    Intent.ACCOUNT_SECURITY: Trigger.ACCOUNT_SECURITY,
    Intent.FRAUD: Trigger.FRAUD,
    Intent.DISPUTE: Trigger.DISPUTE,
    Intent.HUMAN: Trigger.CUSTOMER_REQUEST,
    Intent.COMPLAINT: Trigger.COMPLAINT,
    Intent.EXCEPTION: Trigger.EXCEPTION_REQUEST,
    Intent.NO_CODE: Trigger.CUSTOMER_REQUEST,
}


def start_task(
    turn: Turn, workflow: str, said: str, values: Values | None = None, *, queue: bool = False
) -> Task:
    """Put a new task after this turn's others, and before the older ones unless it is to `queue`."""
    state, asked = turn.state, WORKFLOWS[workflow]
    task, older = state.new_task(workflow, said, values), state.task
    if older and not older.changed_this_turn:
        before = WORKFLOWS[older.workflow]
        older.passed_over += older.step == "email" and not asked.needs_sign_in
        abandoned = older.step == "resume" or older.passed_over >= MAX_PASSED_OVER
        if abandoned or (not before.writes and older.step in OPENING_STEPS):
            state.tasks.remove(older)
        elif asked.needs_card and not (queue or asked.comes_last or before.comes_last):
            older.set_aside = True
    if len(state.tasks) >= MAX_TASKS:
        turn.begin(Kind.CHAT, exact=True)
        left_out = _("That's a lot at once. Please ask for this again afterwards: %(request)s.")
        turn.say(left_out % {"request": asked.label})
        return task
    changed = [place for place, each in enumerate(state.tasks, 1) if each.changed_this_turn]
    state.tasks.insert(len(state.tasks) if queue else max(changed, default=0), task)
    state.tasks.sort(key=_rank)
    return task


def name_task(task: Task) -> str:
    label = str(WORKFLOWS[task.workflow].label)
    return f"{label} ({task.order})" if task.order else label


def _rank(task: Task) -> int:
    """What needs no card comes first, so that a card is the last word and takes in every change."""
    workflow = WORKFLOWS[task.workflow]
    if workflow.comes_last:
        return 2
    return int(workflow.needs_card or not task.started_this_turn)


def drop_task(turn: Turn, task: Task | None, *, quietly: bool = False) -> None:
    turn.begin(Kind.DROPPED)
    turn.state.finished = None
    if task:
        turn.state.tasks.remove(task)
        retire_card(turn, task, Status.DECLINED)
    if not quietly:
        turn.say(_("No problem, I haven't changed anything.") if task else _("No problem."))


def retire_card(turn: Turn, task: Task, status: Status = Status.VOID) -> None:
    """End the task's card, if it has the live one."""
    if turn.card and turn.card.id == task.action:
        rule = "replaced" if status is Status.VOID else ""
        turn.outcome.effects.append(partial(actions.overrule, turn.card, status, rule))
        task.action = turn.card = None


def hand_over(turn: Turn, intent: str, detail: str) -> None:
    rule = "cannot_get_code" if intent == Intent.NO_CODE else ""
    turn.begin(Kind.CHAT, handoff=Handoff(HANDOFFS[intent], rule, detail))
    if intent == Intent.EXCEPTION:
        ask_for_exception(turn)


def reopen_task(turn: Turn) -> Task | None:
    """Return the task that an answer is for: the one under way, or else the last that ended."""
    state = turn.state
    if not state.tasks and state.finished:
        state.tasks, state.finished = [state.finished], None
    return state.task


def press(turn: Turn, request: Request) -> None:
    """Do what a button, a form or a plain yes or no stands for."""
    task = turn.state.task
    match request.intent:
        case Intent.CONFIRM | Intent.STRAY_YES:
            _take_yes(turn, saw_it_last=request.intent == Intent.CONFIRM)
        case Intent.NO_THANKS:
            turn.begin(Kind.CHAT)
            turn.say(_("No problem."))
        case Intent.NEVER_MIND:
            drop_task(turn, task)
        case intent if intent in HANDOFFS:
            hand_over(turn, intent, request.said)
        case Intent.NEW_CODE if task:
            task.wants_new_code = True
            task.mark_changed()
        case Intent.ANSWER if task := reopen_task(turn):
            task.take(request.values)
        case Intent.ANSWER if request.values.address:
            start_task(turn, "shipping_address", request.said, request.values)
        case Intent.ANSWER | Intent.NEW_CODE:
            turn.begin(Kind.CHAT)
            turn.say(_("Nothing is waiting for your confirmation. What else can I help with?"))
        case workflow if task and (request.instead or _is_asked_again(task, request)):
            task.workflow = workflow
            task.take(request.values)
        case workflow:
            start_task(turn, workflow, request.said, request.values)


def _is_asked_again(task: Task, request: Request) -> bool:
    return task.workflow == request.intent and request.values == Values()


def _take_yes(turn: Turn, *, saw_it_last: bool) -> None:
    outcome, card = turn.begin(Kind.CHAT), turn.card
    if card is None:
        return  # an earlier message of this turn ended it
    if not turn.conversation.context.verified:
        turn.say(_("Please sign in again first."))
    elif Consent.TYPED not in write_tool_named(card.tool).consents(turn.conversation):
        turn.say(_("For this one, please press Confirm on the card."))
        outcome.shows_card = True
    elif not saw_it_last:
        turn.say(_("Just to be sure, is this what you're saying yes to?"))
        outcome.shows_card = True
    else:
        turn.do(partial(_confirm, card))


def _confirm(card: Action, conversation: Conversation) -> None:
    card.refresh_from_db()
    if card.status == Status.PROPOSED:
        card.consent = Consent.TYPED
        actions.move(conversation, card, Status.CONFIRMED, customer_of(conversation))
