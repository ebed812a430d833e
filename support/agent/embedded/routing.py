"""Decides which task each utterance is for: the one under way, a new one, or none."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.prose import join_sentences
from orders.records import Reason
from orders.search.chinese import is_chinese
from orders.search.words import STOP_WORDS
from support.agent.dialogue import HANDOFFS, drop_task, hand_over, reopen_task, start_task
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.situation import SURE
from support.agent.embedded.task_words import hear, latest
from support.agent.outcomes import Kind
from support.agent.refusals import offer_person
from support.agent.requests import Intent, Request
from support.agent.state import Task
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.conversations.replies import Reply
from support.workflows import MENU, WORKFLOWS, Workflow

NOT_UNDERSTOOD = "not understood"
# Intents that the classifier tells apart, and one workflow serves.
SERVED_BY = {"faulty_item": "refund", "cheaper": "search"}
# With a value, these intents correct a task of that workflow, and start no other.
CORRECTED_BY = {
    "return": ("refund", "faulty_item"),
    "exchange": ("faulty_item", "change_items", "change_payment"),
    "change_items": ("exchange",),
    "cart_add": ("cart_quantity",),
    "checkout": ("change_payment", "shipping_address"),
}


def workflow_for(intent: str) -> Workflow | None:
    return WORKFLOWS.get(SERVED_BY.get(intent, intent))


def take(turn: Turn, utterances: list[Utterance]) -> list[Utterance]:
    """Apply one message's utterances to the tasks, and return them."""
    before = len(turn.outcomes)
    for each in utterances:
        each.focus, each.earlier = turn.state.focus, turn.state.mentioned
        if each.confidence < SURE:
            _check_meaning(turn, each)
        elif workflow := workflow_for(each.intent):
            _take_request(turn, each, workflow)
        elif each.intent == Intent.ANSWER:
            _take_answer(turn, each)
        elif each.intent == Intent.NEVER_MIND:
            drop_task(turn, _current(turn), quietly=len(utterances) > 1)
        elif each.intent not in HANDOFFS and (
            len(utterances) == 1 or each.intent == Intent.ARE_YOU_HUMAN
        ):
            _chat(turn, each)
    _remember_reference(turn, utterances)
    # After the rest, so that staff see whatever else was asked for in the same breath.
    sure = {each.intent: each for each in utterances if each.confidence >= SURE}
    if intent := next((each for each in HANDOFFS if each in sure), None):
        hand_over(turn, intent, sure[intent].said)
    elif not any(each.replies for each in turn.outcomes[before:]) and not any(
        task.changed_this_turn for task in turn.state.tasks
    ):
        _chat(turn, utterances[-1])
    return utterances


def _current(turn: Turn) -> Task | None:
    """Return the task that was asked for last."""
    begun = [task for task in turn.state.tasks if task.started_this_turn]
    return max(begun, key=lambda task: task.id, default=turn.state.task)


def _remember_reference(turn: Turn, utterances: Sequence[Utterance]) -> None:
    """After "can 1311 still be cancelled?", "cancel it" is about 1311, however that was answered."""
    for each in utterances:
        workflow = workflow_for(each.intent)
        if each.order and not (workflow and workflow.topic in ("search", "cart")):
            turn.state.mentioned = each.order


def _take_request(turn: Turn, utterance: Utterance, workflow: Workflow) -> None:
    current = _current(turn)
    if current and _continues(current, utterance, workflow):
        utterance.additional |= current.started_this_turn
        utterance.step = utterance.step or (None if current.started_this_turn else current.step)
        hear(current, utterance)
    elif current and _replaces(turn, current, utterance, workflow):
        hear(current, utterance)
        current.workflow, current.said, current.summary = workflow.name, utterance.said, {}
    else:
        queue = bool(workflow.writes and utterance.additional and current)
        start_task(turn, workflow.name, utterance.said, queue=queue).hear(utterance)


def _continues(task: Task, utterance: Utterance, asked: Workflow) -> bool:
    """Whether a request is more about this task, and not a new one."""
    workflow, said = WORKFLOWS[task.workflow], utterance
    has_value = said.wanted or said.address or said.reason or said.quantity or said.coupon
    if asked is not workflow and not (
        has_value and said.intent in CORRECTED_BY.get(workflow.name, ())
    ):
        return False
    if workflow.name == "needs_staff" or not (task.started_this_turn or said.additional):
        return True
    # More items of one order share a card, unless they are there for another reason.
    last = task.utterances[-1] if task.utterances else Utterance(intent=task.workflow)
    order = last.order or (said.focus if task.order else None)
    return bool(workflow.family) and _agree(said.order, order) and _agree(said.reason, last.reason)


def _replaces(turn: Turn, task: Task, utterance: Utterance, asked: Workflow) -> bool:
    """Whether it is like "make it an exchange instead", which keeps the order, item and reason."""
    if task.started_this_turn or task.step == "resume" or utterance.additional:
        return False
    if _was_misread(task, utterance, asked):
        return True
    is_akin = asked.writes and WORKFLOWS[task.workflow].family == asked.family != ""
    return bool(is_akin) and utterance.order in (None, turn.state.focus)


def _was_misread(task: Task, utterance: Utterance, asked: Workflow) -> bool:
    """Whether the request is what they meant all along, so that the task must not come back."""
    if (task.workflow, asked.name) == ("account", "shipping_address"):
        return bool(latest(task, "address")) and not (latest(task, "phone") or latest(task, "name"))
    # Asked about the goods, they say that the parcel never came.
    same_order = _agree(utterance.order, task.order) and utterance.which_order != "other"
    never_came = asked.name == "late_parcel" and utterance.reason is Reason.MISSING
    about_goods = (task.step or "").partition(":")[0] in ("item", "quantity", "reason")
    return about_goods and never_came and same_order


def _agree(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other


def _take_answer(turn: Turn, utterance: Utterance) -> None:
    state = turn.state
    refused = state.finished and WORKFLOWS[state.finished.workflow].writes
    if not state.tasks and utterance.address and not refused:
        start_task(turn, "shipping_address", utterance.said).hear(utterance)
    elif reopen_task(turn) and (task := _current(turn)):
        utterance.step = utterance.step or task.step
        hear(task, utterance)
    elif utterance.order or utterance.which_order:
        start_task(turn, "order_status", utterance.said).hear(utterance)
    else:
        _chat(turn, utterance)


def _check_meaning(turn: Turn, utterance: Utterance) -> None:
    """Offer an unsure reading as a button. Nothing rests on it until that is pressed."""
    workflow = workflow_for(utterance.intent)
    if workflow and _is_harmless(turn, workflow):
        utterance.confidence = SURE
        _take_request(turn, utterance, workflow)
    elif workflow:
        _offer_readings(turn, utterance)
    elif utterance.intent in HANDOFFS:
        turn.begin(Kind.CHAT, miss=NOT_UNDERSTOOD)
        turn.say(_("Would you like me to bring in a person from our team?"))
        offer_person(turn, on_yes=True)
    elif utterance.intent in (Intent.THANKS, Intent.GREETING) and not turn.state.misses:
        _chat(turn, utterance)
    else:
        _chat(turn, utterance.model_copy(update={"intent": Intent.OTHER}))


def _is_harmless(turn: Turn, workflow: Workflow) -> bool:
    """Looking something up beats asking, unless they would first have to prove who they are."""
    if workflow.needs_sign_in and not turn.conversation.context.verified:
        return False
    return not workflow.writes and workflow.name != "erase_data"


def _offer_readings(turn: Turn, utterance: Utterance) -> None:
    outcome = turn.begin(Kind.CHAT, miss=NOT_UNDERSTOOD)
    for intent in (utterance.intent, *utterance.also_likely):
        if workflow := workflow_for(intent):
            label = str(workflow.label)
            confirmed = utterance.model_copy(update={"intent": intent, "confidence": 1})
            request = Request(intent=workflow.name, said=label, utterance=confirmed)
            outcome.buttons.setdefault(label, request)
    labels = list(outcome.buttons)
    lead = _("I'm not sure I understood. Is this what you'd like?")
    outcome.offered = labels[0]
    offer_person(turn)
    outcome.replies.append(Reply(lead=lead, options=list(outcome.buttons)))


def is_unreadable(text: str) -> bool:
    """Whether it is several words, of which few are everyday English and none is Chinese."""
    said = re.findall(r"[^\W\d_]{3,}", text.casefold())
    if len(said) < 2 or is_chinese(text) or any(map(STOP_WORDS.fullmatch, said)):
        return False
    short = sum(map(bool, map(STOP_WORDS.fullmatch, re.findall(r"\w+", text.casefold()))))
    return (embedded_reader().share_known(said) * len(said) + short) / (len(said) + short) < 0.6


def _chat(turn: Turn, utterance: Utterance) -> None:
    outcome, busy = turn.begin(Kind.CHAT), turn.state.task is not None
    match utterance.intent:
        case Intent.THANKS:
            turn.say(_("You're welcome!"))
            outcome.kind = Kind.CHAT if busy else Kind.THANKS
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
            ask = "" if busy else _("Tell me what went wrong and I'll try to put it right.")
            lead, outcome.miss = join_sentences(_("I'm sorry about that."), ask), NOT_UNDERSTOOD
        case Intent.OTHER if is_unreadable(utterance.said):
            outcome.miss = NOT_UNDERSTOOD
            sorry = _("Sorry, I can only read English and Chinese here.")
            ask = _("Would you like me to bring in a person from our team?")
            turn.say(join_sentences(sorry, ask))
            offer_person(turn, on_yes=True)
            return
        case _other:
            ask = "" if busy else _("Could you put it another way, or pick one of these?")
            lead, outcome.miss = (
                join_sentences(_("Sorry, I didn't catch that."), ask),
                NOT_UNDERSTOOD,
            )
    turn.say(lead)
    if not busy:
        for name in MENU:
            turn.offer(str(WORKFLOWS[name].label), name)
    if outcome.miss:
        offer_person(turn)
