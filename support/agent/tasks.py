"""Runs the waiting tasks, first to last, until one needs the customer. Each gets an outcome."""

from typing import Protocol

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.prose import join_sentences
from support.agent import progress
from support.agent.dialogue import name_task, retire_card
from support.agent.outcomes import Kind, Outcome
from support.agent.proof import ask_for_proof
from support.agent.refusals import explain, offer_person
from support.agent.requests import Intent, Values
from support.agent.state import Task
from support.agent.turn import Question, Turn
from support.conversations.replies import Reply
from support.models import Action, Consent, Status
from support.models.action import FOR_A_WORKER, RESERVING
from support.tools import gate
from support.tools.settlement import say_settled
from support.workflows import WORKFLOWS

MAX_OPTIONS = 8
WORTH_A_NEW_CARD = ("QUOTE_CHANGED", "replaced", *gate.NEEDS_PROOF)
IN_HAND = ("focus", "mentioned", "item", "products")  # what "it" and "that order" mean


class Resolver(Protocol):
    """Turns the running task's utterances into values."""

    def resolve(self, turn: Turn) -> Values:
        """Return the values that need no list of choices."""

    def answer(self, turn: Turn, question: Question) -> None:
        """Add the missing value to `turn.values`, or raise the question that is left."""


def forget_settled(turn: Turn) -> None:
    """End each task whose action is over, unless a fresh card could still get it done."""
    state = turn.state
    waiting = [task.action for task in state.tasks if task.action]
    rows = turn.conversation.actions.in_bulk(waiting) if waiting else {}
    for task in list(state.tasks):
        action = rows.get(task.action)
        if action is None or action == turn.card:
            continue
        if action.status == Status.VOID and action.rule in WORTH_A_NEW_CARD:
            task.action = None
            continue
        state.tasks.remove(task)
        if action.status in (*FOR_A_WORKER, *RESERVING):
            turn.begin(Kind.FACTS)  # its receipt has been shown
        if action.status not in (Status.DECLINED, Status.VOID):
            state.last = task.workflow
        state.buttons, state.finished, state.planned = {}, None, ("", "")


def run_tasks(turn: Turn, resolver: Resolver, *, ask_again: bool = True) -> None:
    """Without `ask_again`, a question that this turn did not touch is not repeated."""
    state = turn.state
    while (task := state.task) and not turn.handoff:
        has_card = turn.card and turn.card.id == task.action
        # A guest who asks something else may have no order at all, and is not pressed to sign in.
        can_wait = not ask_again or (task.step == "email" and task.passed_over and _spoke(turn))
        if not task.changed_this_turn and task.step and can_wait:
            break
        if task.set_aside:
            _ask_to_resume(turn, task)
            break
        if has_card and not task.changed_this_turn:
            break
        if _take_up(turn, task, resolver).waits:
            break
        _finish(turn, task)
    if not turn.handoff:
        _look_ahead(turn, resolver)


def _take_up(turn: Turn, task: Task, resolver: Resolver) -> Outcome:
    understood = dict(task.summary)
    outcome, stop = _run(turn, task, resolver)
    if isinstance(stop, Question):
        _put_question(turn, task, stop)
    elif stop:
        _handle_refusal(turn, task, stop)
    if understood and task.changed_this_turn:
        progress.watch_corrections(turn, understood, task)
    _drop_if_overtaken(turn, task)
    _replace_card(turn, task)
    if outcome.plan:
        task.step, task.action = "confirm", outcome.plan.id
        progress.watch_plans(turn, task)
        _redraw_what_it_changes(turn)
    # Until a write has run, what they talked about is only the order.
    asked_only = "order_status" if "order" in task.summary else ""
    turn.state.last = asked_only if WORKFLOWS[task.workflow].writes else task.workflow
    return outcome


def _run(turn: Turn, task: Task, resolver: Resolver) -> tuple[Outcome, Question | Refusal | None]:
    """Run a task's workflow. Return its outcome, and whatever stopped it."""
    outcome, task.order = turn.begin(Kind.FACTS, task), ""
    try:
        while another := _run_workflow(turn, task, resolver):
            task.workflow = another
    except Question as question:
        outcome.kind = Kind.QUESTION
        return outcome, question
    except Refusal as refusal:
        outcome.kind = Kind.QUESTION if refusal.code in gate.NEEDS_PROOF else Kind.REFUSAL
        return outcome, refusal
    if outcome.plan:
        outcome.kind = Kind.CARD
    return outcome, None


def _run_workflow(turn: Turn, task: Task, resolver: Resolver) -> str | None:
    """Return the name of another workflow, if this turns out to be its job."""
    workflow = WORKFLOWS[task.workflow]
    turn.tools = workflow.tool_names
    for tool in workflow.writes:
        gate.require_switched_on(turn.caller, tool)
    turn.state.accepts_partial |= task.has_picked("partial")  # first, since resolving reads too
    turn.values = resolver.resolve(turn) if task.utterances else task.values.model_copy(deep=True)
    if task.order and not task.utterances:  # the workflow before this one settled it
        turn.values.order = task.order
    while task.workflow == workflow.name:
        said = len(turn.outcome.replies)
        try:
            return workflow.run(turn)
        except Question as question:
            if question.fits is None:
                raise
            if task.utterances:
                resolver.answer(turn, question)
            else:
                turn.settle(question, question.options)
            del turn.outcome.replies[said:]
    return task.workflow


def _finish(turn: Turn, task: Task) -> None:
    turn.state.tasks.remove(task)
    turn.state.finished = task


def _look_ahead(turn: Turn, resolver: Resolver) -> None:
    """Give this turn's other requests their outcome now. Those that need the customer are queued."""
    state = turn.state
    if any(outcome.plan and runs_at_once(turn, outcome.plan) for outcome in turn.outcomes):
        return  # the next turn follows in a moment, and sees what this write changed
    in_hand, place = {name: getattr(state, name) for name in IN_HAND}, 1
    while place < len(state.tasks) and not turn.handoff:
        task = state.tasks[place]
        place += 1
        if not task.changed_this_turn:
            continue
        if WORKFLOWS[task.workflow].comes_last:
            turn.begin(Kind.CARD, task, queued=True)
            continue
        outcome, stop = _run(turn, task, resolver)
        outcome.queued = outcome.waits
        if isinstance(stop, Question):
            _add_question(turn, stop)
        elif stop and not outcome.queued:
            explain(turn, stop)
        if not outcome.queued:
            retire_card(turn, task)
            _finish(turn, task)
            place -= 1
    for name, value in in_hand.items():
        setattr(state, name, value)


def runs_at_once(turn: Turn, plan: gate.Plan) -> bool:
    """Whether the request alone is consent enough for this write."""
    return not plan.needs_card and Consent.REQUEST in plan.tool.consents(turn.conversation)


def _spoke(turn: Turn) -> bool:
    return any(outcome.replies for outcome in turn.outcomes)


def _ask_to_resume(turn: Turn, task: Task) -> None:
    spoken = _spoke(turn)
    turn.begin(Kind.QUESTION, task, exact=True)
    if turn.conversation.context.lapsed:
        if not spoken:  # the question below quotes what a verified customer wrote
            turn.say(_("Please sign in again first."))
        return
    turn.offer_pick(_("Yes, carry on"), "resume", "yes", on_yes=True)
    turn.offer(_("No, leave it"), Intent.NEVER_MIND)
    if task.order:  # their message may have held other requests too
        earlier = _("This is still open: %(request)s.") % {"request": name_task(task)}
    else:
        earlier = _("Earlier you wrote: “%(request)s”.") % {
            "request": Truncator(task.said).chars(200)
        }
    question = join_sentences(earlier, _("Shall we carry on with that?"))
    _put_question(turn, task, Question("resume", question))


def _handle_refusal(turn: Turn, task: Task, refusal: Refusal) -> None:
    try:
        if refusal.code in gate.NEEDS_PROOF:
            ask_for_proof(turn)
        elif refusal.code == gate.PARTIAL and not turn.state.accepts_partial:
            turn.degrade("partial_data")
            turn.offer_pick(_("Yes, go on"), "partial", "yes", on_yes=True)
            offer_person(turn)
            question = _("What I can see right now may be incomplete. Shall I go on with it?")
            turn.ask("partial", question)
        else:
            explain(turn, refusal)
    except Question as question:
        turn.outcome.kind, turn.outcome.exact = Kind.QUESTION, True
        _put_question(turn, task, question)
    except Refusal as another:  # looking the customer up for a code can be refused too
        explain(turn, another)


def _drop_if_overtaken(turn: Turn, task: Task) -> None:
    """Propose nothing that staff dealt with in the shop's own systems during a handoff."""
    outcome = turn.outcome
    if not (outcome.plan and task.last_card):
        return
    card, task.last_card = Action.objects.get(pk=task.last_card), None
    same_request = card.arguments == outcome.plan.write.model_dump(mode="json")
    if same_request and card.quoted.was_overtaken(outcome.plan.quote):
        outcome.kind, outcome.plan, outcome.buttons, outcome.exact = Kind.FACTS, None, {}, True
        turn.say(say_settled(card))
        offer_person(turn)


def _replace_card(turn: Turn, task: Task) -> None:
    """End the task's old card after a correction. If nothing changed, show it again."""
    card, outcome = turn.card, turn.outcome
    plan = outcome.plan
    if card is None or card.id != task.action:
        return
    if plan and plan.write.model_dump(mode="json") == card.arguments and plan.quote == card.quoted:
        outcome.plan, outcome.shows_card = None, True
        outcome.miss = "the card is not what they want"
        turn.say(_("Nothing has changed below. Confirm if it's right, or tell me what to change."))
        offer_person(turn)
    else:
        retire_card(turn, task)


def _redraw_what_it_changes(turn: Turn) -> None:
    """A card that sums up the cart is drawn again after any other write."""
    for task in turn.state.tasks[1:]:
        if WORKFLOWS[task.workflow].comes_last:
            retire_card(turn, task)


def _put_question(turn: Turn, task: Task, question: Question) -> None:
    reply = _add_question(turn, question)
    asked = f"{question.step} {reply.options}"
    if task.changed_this_turn and asked == task.asked:
        if _gave_a_later_value(task):
            reply.lead = join_sentences(_("Thanks, I've noted that."), reply.lead)
        else:
            turn.outcome.miss = turn.outcome.miss or f"no usable answer to: {question.text}"
            reply.lead = join_sentences(_why_again(question), reply.lead)
            offer_person(turn)
    task.step, task.asked = question.step, asked


def _add_question(turn: Turn, question: Question) -> Reply:
    labels: list[str] = []
    for option in question.options[:MAX_OPTIONS]:
        taken = option.label in labels
        labels.append(f"{option.label} ({len(labels) + 1})" if taken else option.label)
        turn.offer_pick(labels[-1], question.step, option.key)
    reply = Reply(lead=question.text, options=labels, form=question.form, draft=question.draft)
    turn.outcome.replies.append(reply)
    return reply


def _gave_a_later_value(task: Task) -> bool:
    *earlier, last = [each.reason for each in task.utterances] or [None]
    return last not in {None, *earlier}


def _why_again(question: Question) -> str:
    if question.step.startswith("variant") and len(question.options) <= MAX_OPTIONS:
        return _("These are the only ones we have.")
    if question.step == "email":
        return _("You don't need an account. If you don't have that address, ask for a person.")
    return _("Sorry, I couldn't work that out.")
