"""Works a task's values out afresh from all that was said for it, so a later word corrects an earlier."""

import re

from django.utils.translation import gettext as _

from orders.records import Reason
from orders.search.words import words
from support.agent.embedded.clauses import is_question
from support.agent.embedded.matching import hits
from support.agent.embedded.resolution import items, orders, preferences, products, variants
from support.agent.embedded.resolution.order_references import check_references
from support.agent.embedded.resolution.saved_addresses import (
    saved_address,
    speaks_of_an_order,
    without_where_to,
)
from support.agent.embedded.task_words import SHARED, latest, narrow
from support.agent.embedded.values import NON_ANSWER
from support.agent.order_history import read_order, read_recent
from support.agent.requests import Values
from support.agent.state import Task
from support.agent.turn import Question, Turn
from support.agent.utterances import Utterance
from support.agent.words import pattern, spaced
from support.tools.reads import get_product_detail
from support.workflows import WORKFLOWS
from support.workflows.catalogue import option_values
from support.workflows.steps import is_unshipped
from support.workflows.usual_times import WHEN

# A reading under `SURE` is asked about. Between that and this, the agent goes on with less authority.
TRUSTED = 0.65
# Words can correct a button at these steps, so its pick is weighed with them.
WEIGHED = (
    "order",
    "item",
    "product",
    "variant",
    "quantity",
    "reason",
    "payment",
    "handover",
    "slot",
)
DEFAULT_ADDRESS = re.compile(pattern("saved_addresses.change_default"), re.I)
IN_PART = re.compile(pattern("requests.cancelling_part"), re.I)
ASKS_WHEN = re.compile(pattern("questions.when"), re.I)
MONEY_WORDS = spaced("requests.money")
CANCEL_WORDS = spaced("requests.cancelling")


def resolve(turn: Turn) -> Values:
    task, workflow = turn.task, WORKFLOWS[turn.task.workflow]
    if workflow.writes and task.utterances[-1].confidence < TRUSTED:
        turn.degrade("low_confidence")
    check_references(turn)
    given = {name: latest(task, name) for name in SHARED} | {"reason": _reason(turn)}
    values = turn.values = Values(**given, choices=_picks(task), any_remedy=not _wants_money(task))
    if workflow.name == "shipping_address" and _is_about_the_default_address(turn):
        task.workflow, task.utterances[-1].field = "account", "address"
    if workflow.name == "cancel":
        values.remove = any(each.excepted or IN_PART.search(each.text) for each in task.utterances)
    if workflow.name in ("order_status", "refund_status") and ASKS_WHEN.search(
        task.utterances[0].said
    ):
        values.choices["about"] = WHEN
    if "payment_method" in workflow.takes:
        preferences.resolve_method(turn)
    if "pickup" in workflow.takes:
        values.pickup = preferences.wants_pickup(task)
    products.resolve_products(turn)
    if task.order:  # the workflow before this one settled it
        values.order = task.order
        items.resolve_items(turn, read_order(turn, task.order))
    if task.workflow in ("account", "checkout"):
        _resolve_address(turn)
    return values


def _resolve_address(turn: Turn) -> None:
    turn.values.address = saved_address(turn) or turn.values.address


def answer(turn: Turn, question: Question) -> None:
    task, options = turn.task, question.options
    match question.step.partition(":"):
        case "order", *_:
            orders.resolve_order(turn, question)
            if task.workflow == "shipping_address":
                _resolve_address(turn)
        case "item", *_ if task.order:
            items.answer_which_item(turn, question, read_order(turn, task.order))
        case "item", *_:
            turn.settle(question, products.meant_in_cart(task, options) or options)
        case "variant", _, "":
            turn.settle(question, variants.meant_to_buy(turn, options) or options)
        case "variant", _, line:
            turn.settle(question, variants.meant_instead(turn, int(line), options) or options)
        case "slot", *_:
            turn.settle(question, preferences.meant_days(task, options) or options)
        case _:
            turn.settle(question, narrow(task, question.step, options) or options)


def _picks(task: Task) -> dict[str, str]:
    return {
        each.step: each.picks[0]
        for each in task.utterances
        if each.step and each.picks
        if each.step.partition(":")[0] not in (*WEIGHED, *task.summary)
    }


def _reason(turn: Turn) -> Reason | None:
    task = turn.task
    if task.workflow == "cancel" and any(hits(CANCEL_WORDS, each.text) for each in task.utterances):
        return None  # a reason would make it a return, which is not what they asked for
    explained = False
    for each in reversed(task.utterances):
        if each.step == "reason" and each.picks:
            return Reason(each.picks[0])
        if each.reason and _may_give_a_reason(turn, each):
            return each.reason
        says_something = len(each.text.split()) > 2 and not NON_ANSWER.fullmatch(each.text)
        explained |= each.step == "reason" and says_something and not is_question(each.text)
    return Reason.OTHER if explained else None


def _may_give_a_reason(turn: Turn, utterance: Utterance) -> bool:
    """A colour can sound like a fault, as "rust" does, so words that name a variant give none."""
    if not utterance.step or utterance.step == "reason":
        return True
    if utterance.step.partition(":")[0] not in ("order", "item", "confirm", "email", "code"):
        return False
    if get_product_detail.name not in turn.tools:
        return True
    options = [v for product in products.products_in_hand(turn) for v in option_values(product)]
    only_options = {*words(" ".join(options)), *variants.FILLER}
    return not options or not set(words(utterance.text)) <= only_options


def _wants_money(task: Task) -> bool:
    return any(
        each.intent == "refund" or each.amount or hits(MONEY_WORDS, each.text)
        for each in task.utterances
    )


def _is_about_the_default_address(turn: Turn) -> bool:
    task = turn.task
    if latest(task, "order"):
        return False
    asked = (each for each in reversed(task.utterances) if each.intent == task.workflow)
    said = next(asked, task.utterances[0]).text
    if DEFAULT_ADDRESS.search(without_where_to(said)):
        return True
    if latest(task, "which_order") or any(map(is_unshipped, read_recent(turn))):
        return False
    if speaks_of_an_order(turn, said):
        return False  # and they are told that it has shipped
    turn.say(_("None of your orders is waiting to ship, so this is for your default address."))
    return True
