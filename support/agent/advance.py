"""Runs the waiting tasks, first to last, until one needs the customer."""

from functools import partial

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.port import get_store
from orders.prose import join_sentences
from support.agent import repeats, triggers
from support.agent.commands import Intent
from support.agent.proof import ask_for_proof
from support.agent.references import check_references
from support.agent.refusals import explain, offer_person
from support.agent.state import Task
from support.agent.turn import Ask, Switch, Turn
from support.conversations.handoff import Handoff
from support.conversations.replies import Reply
from support.models import Action, Status
from support.models.action import FOR_A_WORKER, RESERVING
from support.tools import actions, gate
from support.tools.settlement import say_settled
from support.workflows import WORKFLOWS, Workflow

MAX_OPTIONS = 8
WORTH_A_NEW_CARD = ("QUOTE_CHANGED", "replaced", *gate.NEEDS_PROOF)


def forget_settled(turn: Turn) -> None:
    """A task ends with its action, unless a fresh card could still get the customer what they asked."""
    waiting = [task.action for task in turn.state.tasks if task.action]
    if not waiting:
        return
    rows = {
        row.id: row
        for row in Action.objects.filter(conversation=turn.conversation.id, pk__in=waiting)
    }
    for task in list(turn.state.tasks):
        action = rows.get(task.action) if task.action else None
        if action is None or action == turn.card:
            continue
        if action.status == Status.VOID and action.rule in WORTH_A_NEW_CARD:
            task.action = None
        else:
            turn.state.tasks.remove(task)
            turn.carried_out |= action.status in (*FOR_A_WORKER, *RESERVING)
            if action.status not in (Status.DECLINED, Status.VOID):
                turn.state.last = task.workflow
            turn.state.buttons, turn.state.finished, turn.state.planned = {}, None, ("", "")


def advance(turn: Turn) -> None:
    while task := turn.state.task:
        try:
            waits = _run(turn, task)
        except Ask as ask:
            _put_question(turn, task, ask)
            waits = True
        except Switch as switch:
            task.workflow = switch.workflow
            continue
        except Handoff:
            turn.state.tasks.pop(0)  # or it would fire again after the hand-back
            raise
        task.stirred = False
        # Until a write has run, what they talked about is only the order.
        asked_only = "order_status" if "order" in task.values else ""
        turn.state.last = asked_only if WORKFLOWS[task.workflow].writes else task.workflow
        if waits:
            break
        turn.state.finished = turn.state.tasks.pop(0)
    _drop_dead_ends(turn)
    triggers.watch_progress(turn)


def _drop_dead_ends(turn: Turn) -> None:
    """No button offers what the store cannot do."""
    store = get_store()
    for label, heard in list(turn.buttons.items()):
        writes = WORKFLOWS[heard.intent].writes if heard.intent in WORKFLOWS else []
        if label != turn.offered and not all(store.supports(tool.name) for tool in writes):
            del turn.buttons[label]


def _run(turn: Turn, task: Task) -> bool:
    """Returns whether the task now waits for something."""
    workflow = WORKFLOWS[task.workflow]
    if task.set_aside and turn.conversation.context.lapsed:
        if not turn.replies:  # the question below quotes what a verified customer wrote
            turn.say(_("Please sign in again first."))
        return True
    if task.set_aside:
        turn.offer_pick(_("Yes, carry on"), "resume", "yes", on_yes=True)
        turn.offer(_("No, leave it"), Intent.NEVER_MIND)
        question = _("Earlier you wrote: “%(request)s”. Shall we carry on with that?")
        turn.ask("resume", question % {"request": task.heard[0].said[:200]})
    if turn.card and turn.card.id == task.action and not task.stirred:
        return True
    turn.tools, understood = workflow.tool_names, dict(task.values)
    turn.helped = True
    turn.state.accepts_partial |= bool(turn.picked("partial"))
    triggers.watch_confidence(turn, task)
    said = len(turn.replies)
    try:
        if not _attempt(turn, workflow):
            return True
    except Refusal as refusal:
        explain(turn, refusal)
    finally:
        _retire_card(turn, task)
        if understood and task.stirred:
            triggers.watch_corrections(turn, understood, task)
    _drop_if_overtaken(turn, task)
    if turn.plan and repeats.is_repeat(task, turn.plan):
        turn.plan, turn.replies = None, turn.replies[:said]
    if turn.plan:
        repeats.tell_the_others(turn.state.tasks, turn.plan)
        triggers.watch_plans(turn, task)
        task.step, task.action = "confirm", turn.plan.id
    turn.progressed |= turn.miss is None
    return task.action is not None


def _drop_if_overtaken(turn: Turn, task: Task) -> None:
    """During a handoff, staff may have dealt with the request in the shop's own systems."""
    if not (turn.plan and task.last_card):
        return
    card, task.last_card = Action.objects.get(pk=task.last_card), None
    same_request = card.arguments == turn.plan.write.model_dump(mode="json")
    if same_request and card.quoted.was_overtaken(turn.plan.quote):
        turn.plan, turn.buttons = None, {}
        turn.say(say_settled(card))
        offer_person(turn)


def _attempt(turn: Turn, workflow: Workflow) -> bool:
    """False if it has to wait for a code. Looking the customer up for that can be refused too."""
    try:
        for tool in workflow.writes:
            gate.require_switched_on(turn.caller, tool)
        check_references(turn)
        workflow.run(turn)
    except Refusal as refusal:
        if refusal.code in gate.NEEDS_PROOF:
            ask_for_proof(turn)
            return False
        if refusal.code != gate.PARTIAL or turn.state.accepts_partial:
            raise
        turn.degrade("partial_data")
        turn.offer_pick(_("Yes, go on"), "partial", "yes", on_yes=True)
        offer_person(turn)
        turn.ask("partial", _("What I can see right now may be incomplete. Shall I go on with it?"))
    return True


def _retire_card(turn: Turn, task: Task) -> None:
    """After a correction the old card must not stay live. If nothing changed, it is shown again."""
    card, plan = turn.card, turn.plan
    if card is None or card.id != task.action:
        return
    if plan and plan.write.model_dump(mode="json") == card.arguments and plan.quote == card.quoted:
        turn.plan, turn.show_card_again = None, True
        turn.miss = "the card is not what they want"
        turn.say(_("Nothing has changed below. Confirm if it's right, or tell me what to change."))
    else:
        task.action = turn.card = None
        turn.effects.append(partial(actions.overrule, card, Status.VOID, "replaced"))


def _put_question(turn: Turn, task: Task, ask: Ask) -> None:
    labels: list[str] = []
    for option in ask.options[:MAX_OPTIONS]:
        label = (
            option.label if option.label not in labels else f"{option.label} ({len(labels) + 1})"
        )
        labels.append(label)
        turn.offer_pick(label, ask.step, option.key)
    asked = f"{ask.step} {labels}"
    *earlier, last = task.heard
    if (
        task.stirred
        and asked == task.asked
        and last.reason not in {None, *(h.reason for h in earlier)}
    ):
        # They answered a question that was still to come.
        ask.question = join_sentences(_("Thanks, I've noted that."), ask.question)
    elif task.stirred and asked == task.asked:
        turn.miss = turn.miss or f"no usable answer to: {ask.question}"
        ask.question = join_sentences(_why_again(ask), ask.question)
    elif task.stirred:
        turn.progressed |= turn.miss is None
    task.step, task.asked = ask.step, asked
    turn.replies.append(Reply(lead=ask.question, options=labels, form=ask.form, draft=ask.draft))


def _why_again(ask: Ask) -> str:
    if ask.step.startswith("variant") and len(ask.options) <= MAX_OPTIONS:
        return _("These are the only ones we have.")
    if ask.step == "email":
        return _("You don't need an account.")
    return _("Sorry, I couldn't work that out.")
