"""Spots the questions that an article answers, whatever the classifier took them for."""

import re
from collections.abc import Sequence

from orders.records import Product
from support.agent.embedded.clauses import is_question
from support.agent.embedded.intents import CHATTER, HANDOFFS
from support.agent.embedded.matching import named_goods
from support.agent.embedded.requests import VERY_CLEAR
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
PLAIN_REQUEST = 6  # words, as in "when will my order get here?"


def asks(text: str) -> bool:
    return is_question(text) or bool(ASKS.search(text))


def is_clearly_answered(turn: Turn, utterance: Utterance) -> bool:
    """Whether a passage so plainly answers a question that the classifier's guess does not count."""
    workflow, text = workflow_for(utterance.intent), utterance.text
    if utterance.order or (workflow and workflow.topic == "question") or not asks(text):
        return False
    if utterance.intent in HANDOFFS and (
        utterance.confidence >= SURE or utterance.intent == Intent.SAFETY
    ):
        return False
    answers_us = turn.state.task and utterance.intent == Intent.ANSWER
    if answers_us or _is_about_their_order(turn, utterance):
        return False
    is_firm = utterance.confidence >= SURE and utterance.intent not in CHATTER
    enough, about = answers.CLEAR if is_firm else answers.CLOSE, []
    if workflow and workflow.topic == "search":
        if is_product_named(turn, text):
            enough, about = max(enough, utterance.confidence), products_asked_about(turn, text)[:1]
        elif not turn.read(search_products, query=text[:LONGEST_QUERY], in_stock=False):
            enough = answers.CLOSE
    found = article_for(turn, text, about)
    return found is not None and found.score >= enough


def may_spare_a_guest_the_proof(turn: Turn, utterance: Utterance) -> bool:
    """A longer question about an order of theirs often needs only what an article says."""
    workflow, text = workflow_for(utterance.intent), utterance.text
    if turn.conversation.context.verified or not workflow or not is_about_orders(workflow.name):
        return False
    if utterance.order or len(text.split()) <= PLAIN_REQUEST or not asks(text):
        return False
    return bool(article_for(turn, text))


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
    if not workflow or utterance.confidence < SURE or not is_about_orders(workflow.name):
        return False
    return bool(turn.state.focus or named_goods(bought_lines(turn), utterance.text))
