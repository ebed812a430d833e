"""Reads a reply to what was just offered, or to the card that is open."""

import re

from django.utils.translation import gettext as _

from orders.records import Reason
from support.agent.embedded.clauses import is_question, split
from support.agent.embedded.intents import HANDOFFS, family_of
from support.agent.embedded.matching import hits, named_goods
from support.agent.embedded.requests import CLEAR
from support.agent.embedded.resolution.items import bought_lines
from support.agent.embedded.resolution.kept_items import NOT, kept_lines
from support.agent.embedded.resolution.products import (
    is_product_named,
    named_options,
    products_in_hand,
)
from support.agent.embedded.resolution.resolver import MONEY_WORDS
from support.agent.embedded.routing import workflow_for
from support.agent.embedded.task_words import latest
from support.agent.order_history import read_recent
from support.agent.requests import Intent, Request
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import fill, pattern, spaced

AGREES = re.compile(pattern("answers.agreeing"), re.I)
DISAGREES = re.compile(pattern("answers.disagreeing"), re.I)
HEDGES = re.compile(fill("{answers.hedging}|[?？]"), re.I)
HANDOVER_WORDS = spaced("handover.mention")
SWAPPING_WORDS = spaced("requests.swapping")
SENDING_WORDS = spaced("requests.sending")


def yes_or_no(turn: Turn, utterance: Utterance) -> Request | None:
    """In more words than one. It never confirms a card, because no button is offered beside one."""
    state = turn.state
    gives = utterance.order or utterance.address or utterance.picks
    if not state.offered or gives or HEDGES.search(utterance.text):
        return None
    if utterance.intent != Intent.ANSWER:
        # "Yes please, sort it out" takes up the offer of a person, and only says again what for.
        offered = state.buttons.get(state.offered)
        repeats = utterance.confidence < CLEAR or utterance.intent == "needs_staff"
        is_person = offered and offered.intent in HANDOFFS
        return offered if is_person and repeats and AGREES.match(utterance.text) else None
    if DISAGREES.search(utterance.text):
        return state.buttons.get(_("No"))
    return state.buttons[state.offered] if AGREES.search(utterance.text) else None


def as_pressed(button: Request) -> Utterance:
    if button.utterance:
        return button.utterance.model_copy()
    values = button.values
    picks = {"product": values.products[0]} if values.products else values.choices
    step, key = next(iter(picks.items()), (None, None))
    return Utterance(
        intent=button.intent,
        said=button.said,
        order=values.order,
        step=step,
        picks=[key] if key else [],
        pressed=True,
    )


def pushes_back(turn: Turn, utterance: Utterance) -> bool:
    """After a refusal that only staff can lift, whatever is no clear request argues with it."""
    offered = turn.state.buttons.get(turn.state.offered or "")
    if not offered or offered.intent != Intent.EXCEPTION or utterance.order:
        return False
    is_request = workflow_for(utterance.intent) or utterance.intent == Intent.OTHER
    return bool(is_request) and (utterance.confidence < CLEAR or utterance.intent == Intent.OTHER)


def with_what_was_unclear(turn: Turn, utterance: Utterance) -> Utterance:
    """After "I'm not sure I understood", a bare "refund" is about the item that they had named."""
    offered = turn.state.buttons.get(turn.state.offered or "")
    unclear = offered.utterance if offered else None
    workflow = workflow_for(utterance.intent)
    if not unclear or not workflow or not workflow.family:
        return utterance
    if is_product_named(turn, utterance.text):
        return utterance
    return utterance.model_copy(
        update={"item": f"{unclear.item} {utterance.item}", "order": unclear.order}
    )


def another_variant(turn: Turn, utterance: Utterance) -> list[Utterance]:
    """Beside the card for a return or a refund, "do you have it in large?" asks for an exchange."""
    task = turn.state.task
    if not task or task.workflow not in ("return", "refund") or task.step != "confirm":
        return []
    if utterance.intent not in (Intent.ANSWER, "stock") or utterance.reason or utterance.wanted:
        return []
    orders = [order for order in read_recent(turn) if order.number == turn.state.focus]
    named = named_goods(orders[0].lines, utterance.text, by_option=True) if orders else []
    # If the wrong one came, what they ordered is what they want.
    wants_what_was_ordered = latest(task, "reason") is Reason.WRONG_ITEM and all(
        line.product in turn.state.products for group in named for line in group
    )
    if not orders or (named and not wants_what_was_ordered):
        return []  # it corrects which item is meant
    if not any(named_options(product, utterance.text) for product in products_in_hand(turn)):
        return []
    wanted = "the same" if named else utterance.text
    swap = {"intent": "exchange", "confidence": 1, "item": "", "wanted": wanted}
    return [utterance.model_copy(update=swap)]


def takes_an_item_off(turn: Turn, said: str) -> bool:
    """Keeping one of several items changes the task, though it sounds like giving it up."""
    task = turn.state.task
    if not task or not (listed := task.summary.get("item")):
        return False
    orders = [order for order in read_recent(turn) if order.number == task.order]
    lines = [line for order in orders for line in order.lines if line.label in listed]
    kept = kept_lines(lines, said, listed=True)
    return bool(kept) and any(line not in kept for line in lines)


def wants_it_sent(turn: Turn, utterance: Utterance) -> bool:
    """Beside the card to refund a missing item, "just send it" asks for the item."""
    task = turn.state.task
    if not task or (task.step, latest(task, "reason")) != ("confirm", Reason.MISSING):
        return False
    if utterance.intent not in (Intent.ANSWER, "faulty_item") or utterance.wanted:
        return False
    # A refund may be their second choice: "send it, and if not I'll take the money".
    asking = (each for each in split(utterance.text) if not NOT.search(each))
    return any(hits(SENDING_WORDS, each) and not hits(MONEY_WORDS, each) for each in asking)


def swaps_what_they_bought(turn: Turn, utterance: Utterance) -> bool:
    """An unsure exchange is borne out if it names goods of theirs, and what they want instead."""
    if utterance.intent not in family_of("exchange") or utterance.confidence >= CLEAR:
        return False
    is_asked_for = utterance.wanted and hits(SWAPPING_WORDS, utterance.text)
    return bool(is_asked_for and named_goods(bought_lines(turn), utterance.item))


def asks_about_the_card(turn: Turn, utterance: Utterance) -> bool:
    """A question that gives no value cannot change the card, and showing it again answers nothing."""
    task, said = turn.state.task, utterance
    if not task or task.step != "confirm" or said.intent not in (Intent.ANSWER, task.workflow):
        return False
    if said.order or said.which_order == "other" or said.wanted or said.address or said.quantity:
        return False
    if said.reason or not is_question(said.text) or hits(HANDOVER_WORDS, said.text):
        return False
    options = (named_options(product, said.text) for product in products_in_hand(turn))
    return not any(options) and not named_goods(bought_lines(turn), said.item)
