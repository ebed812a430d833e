"""Spots the questions that an article answers, whatever the classifier took them for."""

import re
from collections.abc import Sequence

from orders.records import Product
from support.agent.embedded.clauses import is_question
from support.agent.embedded.intents import HANDOFFS
from support.agent.embedded.matching import named_goods
from support.agent.embedded.requests import CLEAR, VERY_CLEAR
from support.agent.embedded.resolution.items import bought_lines
from support.agent.embedded.resolution.order_references import is_about_orders
from support.agent.embedded.resolution.products import (
    LONGEST_QUERY,
    is_product_named,
    products_asked_about,
)
from support.agent.embedded.routing import workflow_for
from support.agent.embedded.situation import SURE
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import fill, pattern
from support.knowledge import answers
from support.knowledge.passages import Passage
from support.tools.reads import search_help, search_products

ASKS = re.compile(fill("{questions.asking}|[?？]"), re.I)
THEIRS = re.compile(pattern("questions.personal"), re.I)


def asks(text: str) -> bool:
    return is_question(text) or bool(ASKS.search(text))


def is_clearly_answered(turn: Turn, utterance: Utterance) -> bool:
    """Whether a passage is likelier to answer a question than the classifier's guess is to be right."""
    workflow, text = workflow_for(utterance.intent), utterance.text
    if utterance.order or (workflow and workflow.topic == "question") or not asks(text):
        return False
    if utterance.intent in HANDOFFS and (
        utterance.confidence >= SURE or utterance.intent == Intent.SAFETY
    ):
        return False
    if _is_about_their_order(turn, utterance):
        return False
    enough, about = min(utterance.confidence, answers.CLEAR), []
    if utterance.intent in (Intent.OTHER, Intent.SMALL_TALK):
        enough = answers.ANSWERS
    elif workflow and workflow.topic == "search":
        if is_product_named(turn, text):
            enough, about = utterance.confidence, products_asked_about(turn, text)[:1]
        elif not turn.read(search_products, query=text[:LONGEST_QUERY], in_stock=False):
            enough = answers.ANSWERS
    found = article_for(turn, text, about)
    return found is not None and found.score >= enough


def is_a_guests_question(turn: Turn, utterance: Utterance) -> bool:
    """Nobody is asked for an e-mail address over a question that says nothing of an order of theirs."""
    workflow, text = workflow_for(utterance.intent), utterance.text
    if turn.conversation.context.verified or not workflow or not is_about_orders(workflow.name):
        return False
    if utterance.order or utterance.reason or not asks(text):
        return False
    if THEIRS.search(text):
        return False
    return utterance.confidence < VERY_CLEAR or bool(article_for(turn, text))


def names_a_code_from_an_article(turn: Turn, utterance: Utterance) -> bool:
    """A discount code looks like an order number, but an article never has one of those."""
    code = utterance.order
    if not code or code.isdigit() or utterance.confidence >= SURE or utterance.intent in HANDOFFS:
        return False
    found = article_for(turn, utterance.text)
    return found is not None and code in found.text.upper()


def article_for(turn: Turn, text: str, products: Sequence[Product] = ()) -> Passage | None:
    about = [product.id for product in products]
    found = turn.read(search_help, query=text[:LONGEST_QUERY], best_only=True, about=about)
    return found[0] if found else None


def _is_about_their_order(turn: Turn, utterance: Utterance) -> bool:
    """With an order in hand, "can I change the size?" is a request and no general question."""
    workflow = workflow_for(utterance.intent)
    if not workflow or utterance.confidence < CLEAR or not is_about_orders(workflow.name):
        return False
    return bool(turn.state.focus or named_goods(bought_lines(turn), utterance.item))
