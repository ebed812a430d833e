"""Questions, answered only from the help articles, the catalogue and the live policy."""

import re
from collections.abc import Sequence
from functools import partial

from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from orders.prose import join_items
from orders.records import Product
from orders.search.chinese import is_chinese
from orders.search.words import stem, words
from support.agent.commands import Intent
from support.agent.turn import Switch, Turn
from support.conversations.replies import Reply
from support.knowledge.passages import Passage, product_passages
from support.knowledge.policy_talk import asks_for_refund_limit, asks_for_window
from support.models import Conversation
from support.models.help import UnansweredQuestion
from support.tools.reads import search_help
from support.workflows.declaration import Workflow
from support.workflows.matching import hits
from support.workflows.products import (
    CATALOGUE_TOOLS,
    is_only_a_name,
    is_product_named,
    named_options,
    offer_to_add,
    points_at_something,
    products_asked_about,
    remember,
    show_products,
    sold_out,
    without_pointing,
)
from support.workflows.showing import product_card, reviews_card, stock_in_words

SOURCES = 4
# What is known of the product in hand is shorter than an article, and more to the point.
PRODUCT_FIRST = 1.3
AS_GOOD = 0.85  # of the best passage's score
CHAT_WORDS = re.compile(r"\b(?:ok(?:ay)?|hey|hm+|um+|pls|plz|btw)\b", re.I)
NO_SUBJECT = {"time", "long", "day", "price", "cost"}


@Workflow(
    name="question",
    topic="question",
    label=gettext_lazy("Ask a question"),
    about="a question about the shop or a product, not about their own order",
    hints={
        "stock": "whether a product or a variant is in stock",
        "reviews": "what buyers think of a product",
        "details": "describe or compare the products named",
    },
    tools=[search_help, *CATALOGUE_TOOLS],
)
def question(turn: Turn) -> None:
    heard = turn.task.heard[-1]
    if heard.pressed:
        turn.ask("question", _("What would you like to know?"))
    if asks_for_window(heard.text) or asks_for_refund_limit(heard.text):
        raise Switch("return_policy")
    products = products_asked_about(turn, heard.text, heard.position)
    remember(turn, products)
    text = turn.task.values["question"] = _with_its_subject(turn, heard.text, products)
    if products and (heard.intent == "details" or is_only_a_name(text, products[0])):
        show_products(turn, _("Here are the details."), products)
    elif products and heard.intent == "reviews":
        turn.say(cards=[reviews_card(product) for product in products])
    elif products and heard.intent == "stock":
        _tell_stock(turn, products, text)
    elif heard.answer:
        turn.say(heard.answer)
    elif passages := _passages(turn, text, products):
        _quote_best(turn, passages, products)
    elif len(products) == 1 and _is_about_it(turn, text):
        # The card often has the answer in other words: "Bluetooth" for "is it wireless?".
        lead = _("I'm not sure. Here's what I know about it, or you can ask a person.")
        say_unknown(turn, heard.text, Reply(lead=lead, cards=[product_card(products[0])]))
    else:
        say_unknown(turn, heard.text)
        if turn.state.finished:  # the subject is still that of the last answer
            turn.task.values["question"] = turn.state.finished.values.get("question", "")


def sources_for(turn: Turn, text: str) -> list[Passage]:
    """What an answer could rest on, best first."""
    return _passages(turn, text, products_asked_about(turn, text)[:1])[:SOURCES]


def quoted(*passages: Passage) -> str:
    """Passages of one source, and its name."""
    first = passages[0]
    if first.from_product:
        source = _("Source: %(title)s")
    elif _is_foreign(first):
        source = _("From our help article “%(title)s”, which we don't have in your language.")
    else:
        source = _("From our help article “%(title)s”.")
    return "\n".join([*(each.text for each in passages), source % {"title": first.title}])


def say_unknown(turn: Turn, text: str, reply: Reply | None = None) -> None:
    turn.miss = "no answer found"
    lead = _("I don't know the answer to that. Would you like me to bring in a person?")
    turn.replies.append(reply or Reply(lead=lead))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=reply is None)
    turn.effects.append(partial(_log_unanswered, text))


def _log_unanswered(text: str, conversation: Conversation) -> None:
    UnansweredQuestion.objects.get_or_create(conversation=conversation, text=text)


def _is_about_it(turn: Turn, text: str) -> bool:
    clipped = turn.state.last == "search" and len(words(text)) == 1  # "how many litres?"
    return clipped or points_at_something(text) or is_product_named(turn, text)


def _with_its_subject(turn: Turn, text: str, products: Sequence[Product]) -> str:
    """After "do you ship to Canada?", "and how long does it take?" is about Canada."""
    before = turn.state.finished.values.get("question") if turn.state.finished else None
    if before and not products and {stem(word) for word in words(text)} <= NO_SUBJECT:
        return f"{before} {text}"[-4000:]
    return text


def _passages(turn: Turn, text: str, products: Sequence[Product]) -> list[Passage]:
    text = CHAT_WORDS.sub("", re.sub(r"\bur?\b", "you", text)).strip() or text
    passages = list(turn.read(search_help, query=text[:4000]))
    for product in products:
        passages += product_passages(product, without_pointing(text))
    return sorted(passages, key=lambda p: -p.score * (PRODUCT_FIRST if p.from_product else 1))


def _is_foreign(passage: Passage) -> bool:
    return is_chinese(passage.text) != (get_language() == "zh-hans")


def _quote_best(turn: Turn, passages: Sequence[Passage], products: Sequence[Product]) -> None:
    best = passages[0]
    if not best.from_product:
        # Paragraphs share their article's title, so a close second is as likely to be the answer.
        close = [p for p in passages[:2] if p.slug == best.slug and p.score >= AS_GOOD * best.score]
        turn.say(quoted(*close))
        return
    for product in products:
        for fact in [p for p in passages if p.from_product and p.slug == product.id][:1]:
            turn.say("\n".join([quoted(fact), *sold_out(product, fact.text)]))


def _tell_stock(turn: Turn, products: Sequence[Product], text: str) -> None:
    products = [product for product in products if named_options(product, text)] or products
    remember(turn, products)
    lacking = bool(hits("when back restock 补货", text))
    for product in products:
        gone = sold_out(product, text)
        if gone or not product.within(None, in_stock=True).variants:
            lacking = True
            turn.say("\n".join(dict.fromkeys([*gone, stock_in_words(product)])))
            continue
        asked = join_items(named_options(product, text))
        yes = _("%(item)s is in stock.") % {"item": f"{product.title} ({asked})"}
        turn.say(yes if asked else stock_in_words(product))
        offer_to_add(turn, product, text)
    if lacking:
        for passage in _passages(turn, _("When are sold-out items back in stock?"), [])[:1]:
            turn.say(quoted(passage))
