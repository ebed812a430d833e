"""Reads what follows a search, and looks up what the classifier could not place."""

import re

from orders.records import Reason
from orders.search.wishes import OPPOSITES, describe_wish
from orders.search.words import words
from support.agent.embedded.clauses import is_question
from support.agent.embedded.intents import HANDOFFS
from support.agent.embedded.matching import named_goods
from support.agent.embedded.questions import article_for, asks
from support.agent.embedded.resolution.items import bought_lines
from support.agent.embedded.resolution.products import (
    CHAT_WORDS,
    is_product_named,
    named_options,
    products_asked_about,
    products_in_hand,
)
from support.agent.embedded.routing import is_unreadable, workflow_for
from support.agent.embedded.situation import ABOUT_MONEY, SURE
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import pattern
from support.knowledge import answers
from support.workflows.search import kind_of

SHORT = 3  # words that carry meaning
TAKES_BACK = re.compile(pattern("cart.taking_back"), re.I)
TOO = re.compile(pattern("products.too"), re.I)
QUALITIES = {*OPPOSITES, *OPPOSITES.values()}


def narrower_search(turn: Turn, utterance: Utterance) -> Utterance | None:
    """After keyboards, "something quieter" is a quiet keyboard."""
    if turn.state.last not in ("search", "question") or not turn.state.products:
        return None
    wish = words(describe_wish(CHAT_WORDS.sub("", utterance.text)))
    quality = next((each for each in QUALITIES if wish in ([each], [f"{each}er"])), None)
    open_ended = utterance.intent in ("search", Intent.ANSWER) or _is_unplaced(utterance)
    if not quality or not open_ended or is_question(utterance.text):
        return None
    if any(named_options(product, utterance.text) for product in products_in_hand(turn)):
        return None  # "large" is a size
    if TOO.search(utterance.text):
        quality = OPPOSITES.get(quality, "")
    if turn.state.last == "search":
        return utterance.model_copy(
            update={"intent": Intent.ANSWER, "text": quality, "confidence": 1}
        )
    text = f"{quality} {kind_of(products_in_hand(turn)[0])}"
    return utterance.model_copy(update={"intent": "search", "text": text, "confidence": 1})


def about_what_was_shown(turn: Turn, utterance: Utterance) -> list[str]:
    last, said = turn.state.last, words(utterance.text)
    if last not in ("search", "question", "cart_add") or not turn.state.products:
        return []
    corrects = utterance.intent in ("exchange", "change_items") and last == "cart_add"
    if not (corrects or _is_unplaced(utterance) or utterance.intent == Intent.ANSWER):
        return []
    if utterance.position:
        return ["cart_add" if last == "cart_add" else "details"]
    if len(said) > SHORT or not any(
        named_options(p, utterance.text) for p in products_in_hand(turn)
    ):
        return []
    if is_product_named(turn, utterance.text):
        return []
    # "Wait, make it large" takes back what was just added.
    takes_back = last == "cart_add" and (corrects or TAKES_BACK.search(utterance.text))
    return ["undo", "cart_add"] if takes_back else ["stock"]


def looked_up(turn: Turn, utterance: Utterance) -> list[str]:
    """What the reader cannot place may still name a product, or be answered by an article."""
    stray = utterance.intent == Intent.ANSWER and not turn.state.finished
    # An unsure "socks?" is not worth asking whether they want to buy some.
    bare = utterance.confidence < SURE and utterance.intent == "cart_add"
    if bare and is_product_named(turn, utterance.text):
        return ["question" if is_question(utterance.text) else "search"]
    after_policy = utterance.intent == Intent.ANSWER and turn.state.last == "return_policy"
    if after_policy and is_product_named(turn, utterance.text):
        return ["return"]
    if not (stray or _is_unplaced(utterance)):
        article = utterance.confidence < SURE and article_for(turn, utterance.text)
        is_theirs = utterance.intent in HANDOFFS or named_goods(bought_lines(turn), utterance.item)
        return ["question"] if article and article.score >= answers.CLOSE and not is_theirs else []
    named = is_product_named(turn, utterance.text)
    if named and utterance.reason is Reason.POOR_FIT and turn.conversation.context.verified:
        return ["return"]  # "the hat is too tight" is about the one that they have
    if named and len(words(utterance.text)) <= SHORT and not _is_a_whole_question(utterance.text):
        return ["search"]
    if is_question(utterance.text) and turn.state.last in ABOUT_MONEY and not named:
        return ["refund_status"]
    if asks(utterance.text) and not is_unreadable(utterance.text):
        return ["question"]  # which says so if it does not know, and tells the shop
    found = article_for(turn, utterance.text, products_asked_about(turn, utterance.text)[:1])
    # Some line about the product in hand is a little like almost anything.
    return ["question"] if found and (named or not found.from_product) else []


def _is_a_whole_question(text: str) -> bool:
    """A bare "what about kettles?" only names a product, and "do you rent bikes?" asks something of it."""
    return asks(text) and len(words(text)) > 1


def _is_unplaced(utterance: Utterance) -> bool:
    if utterance.confidence >= SURE or utterance.intent in HANDOFFS:
        return utterance.intent == Intent.OTHER
    return workflow_for(utterance.intent) is None
