"""Resolves which products are meant: by name, by place in a list, or as "it"."""

import re
from collections.abc import Sequence

from orders.errors import Refusal
from orders.port import get_store
from orders.records import CartLine, Product
from orders.search.words import stem, terms, without, words
from support.agent.embedded.matching import hits, named_goods, names_option
from support.agent.embedded.numbers import take_amount
from support.agent.embedded.task_words import narrow
from support.agent.requests import Values
from support.agent.state import Task
from support.agent.turn import Option, Turn
from support.agent.utterances import Utterance
from support.agent.words import listed, pattern, spaced
from support.knowledge.policy_talk import asks_for_refund_limit, asks_for_window, speaks_of_returns
from support.tools.reads import get_product_detail, search_help, search_products
from support.workflows.catalogue import SHOWN, lowest_price, option_values
from support.workflows.return_policy import REFUND_LIMIT

POINTING = re.compile(pattern("products.pointing"), re.I)
SEVERAL = re.compile(pattern("products.several"), re.I)
CHAT_WORDS = re.compile(pattern("products.chat"), re.I)
HOW = re.compile(pattern("questions.how"))
NO_SUBJECT = set(listed("questions.no_subject"))
CHEAPEST = spaced("prices.cheapest")
CHEAPER = spaced("prices.cheaper")
SHOWING = spaced("cart.showing")
SAVING = spaced("cart.saving")
REMOVING = spaced("cart.removing")
LONGEST_QUERY = 4000


def resolve_products(turn: Turn) -> None:
    """Fill in what the catalogue's workflows take."""
    task, first = turn.task, turn.task.utterances[0].text
    match task.workflow:
        case "wishlist" if hits(SHOWING, first) and not hits(SAVING, first):
            task.workflow = "cart_view"
        case "cart_add" | "wishlist" | "add_to_order":
            turn.values.remove = bool(hits(REMOVING, first))
            turn.values.products = [product.id for product in _meant_to_buy(turn)]
        case "search":
            _resolve_search(turn)
        case "question" | "stock" | "reviews" | "details":
            _resolve_question(turn)
        case "needs_staff" if not task.utterances[-1].pressed:
            turn.values.query = " ".join(each.text for each in task.utterances)[:LONGEST_QUERY]
        case "return_policy":
            text, after_policy = task.utterances[-1].text, turn.state.last == "return_policy"
            if asks_for_refund_limit(text):
                turn.values.choices["about"] = REFUND_LIMIT
            elif not (speaks_of_returns(text) or task.utterances[-1].pressed or after_policy):
                task.workflow = "question"
            elif not asks_for_window(text):
                turn.values.query = text[:LONGEST_QUERY]


def meant_in_cart(task: Task, options: Sequence[Option[CartLine]]) -> Sequence[Option[CartLine]]:
    def named(utterance: Utterance) -> list[Option[CartLine]]:
        groups = named_goods([each.value for each in options], utterance.item, by_option=True)
        return [each for each in options if any(each.value in group for group in groups)]

    return narrow(task, "item", options, named)


def _meant_to_buy(turn: Turn) -> list[Product]:
    task, shown = turn.task, turn.state.products
    if task.workflow == "cart_add" and task.utterances[-1].everything and shown[1:]:
        # After "add both", each product shown becomes a task of its own.
        place = turn.state.tasks.index(task) + 1
        turn.state.tasks[place:place] = [
            turn.state.new_task(task.workflow, task.said, Values(products=[each]))
            for each in shown[1:]
        ]
        task.utterances = [Utterance(intent=task.workflow, position=1)]
        turn.values.quantity = None
    for each in reversed(task.utterances):
        if each.step == "product" and each.picks:
            return [turn.read(get_product_detail, product=each.picks[0])]
        if each.step in (None, "product") and (meant := _named_to_buy(turn, each)):
            return meant
    return products_in_hand(turn)


def _resolve_search(turn: Turn) -> None:
    values, said = turn.values, turn.task.utterances
    typed = (take_amount(each.text)[1] for each in said if not each.pressed)
    values.query = " ".join(typed)[:LONGEST_QUERY]
    values.cheapest = said[-1].intent == "cheaper" or bool(hits(CHEAPEST, values.query))
    if said[-1].intent == "cheaper":
        values.products = [product.id for product in products_in_hand(turn)]
    elif values.query:
        found = turn.read(search_products, query=values.query, max_price=values.amount)
        for best in found[:1]:
            whole = turn.read(get_product_detail, product=best.id)
            values.options = named_options(whole, values.query)


def _resolve_question(turn: Turn) -> None:
    task, values, last = turn.task, turn.values, turn.task.utterances[-1]
    if last.pressed:
        return
    if asks_for_window(last.text) or asks_for_refund_limit(last.text):
        task.workflow = "return_policy"
        return
    products = products_asked_about(turn, last.text, last.position)
    values.query = task.summary["question"] = _with_its_subject(turn, last.text, products)
    if task.workflow == "stock":
        products = [each for each in products if named_options(each, last.text)] or products
        values.options = [value for each in products for value in named_options(each, last.text)]
    values.products = [product.id for product in products]
    if task.workflow != "question" or not products:
        return
    if is_only_a_name(last.text, products[0]):
        before = turn.state.finished
        if before and before.workflow == "question" and "product" in before.summary:
            # "And the kettle?" asks of the kettle what was asked of the mug.
            asked = without(terms(before.summary["product"]), before.summary.get("question", ""))
            values.query = task.summary["question"] = asked or values.query
        else:
            task.workflow = "details"
    elif not _is_about_it(turn, last.text):
        # A product that is merely in hand counts only if it has the answer.
        found = turn.read(search_help, query=values.query, best_only=True, about=values.products)
        values.products = values.products if found else []


def products_asked_about(turn: Turn, text: str, position: int | None = None) -> list[Product]:
    """Empty if there is none: a question can still be about the shop."""
    try:
        return _at(turn, position) or _named(turn, text)[:SHOWN] or products_in_hand(turn)
    except Refusal as refusal:
        if refusal.code not in ("PRODUCT_NOT_FOUND", "TOOL_DISABLED"):
            raise
        return []


def products_in_hand(turn: Turn) -> list[Product]:
    """What "it" can mean: those last shown, or the one of them that was just talked about."""
    shown = [turn.read(get_product_detail, product=each) for each in turn.state.products]
    last = turn.state.finished.summary.get("product") if turn.state.finished else None
    return [product for product in shown if product.title == last] or shown


def is_product_named(turn: Turn, text: str) -> bool:
    return bool(_named(turn, text, outright=True))


def is_only_a_name(text: str, product: Product) -> bool:
    """As in "what about kettles?"."""
    said, title = {*map(stem, words(text))}, terms(product.title)
    is_its_name = bool(title) and title[-1] in said and said <= {*title}
    return is_its_name and not HOW.search(text.casefold())


def named_options(product: Product, text: str) -> list[str]:
    return [value for value in option_values(product) if names_option(value, text)]


def _is_about_it(turn: Turn, text: str) -> bool:
    clipped = turn.state.last == "search" and len(words(text)) == 1  # "how many litres?"
    return clipped or bool(POINTING.search(text)) or is_product_named(turn, text)


def _with_its_subject(turn: Turn, text: str, products: Sequence[Product]) -> str:
    """After "do you ship to Canada?", "and how long does it take?" is about Canada."""
    finished = turn.state.finished.summary if turn.state.finished else {}
    before = finished.get("question")
    is_bare = {stem(word) for word in words(text)} <= NO_SUBJECT
    if before and is_bare and not (products and "product" in finished):
        return f"{before}\n{text}"[-LONGEST_QUERY:]
    return text


def _at(turn: Turn, position: int | None) -> list[Product]:
    shown = turn.state.products
    if not position or abs(position) > len(shown):
        return []
    return [turn.read(get_product_detail, product=shown[position - (position > 0)])]


def _named_to_buy(turn: Turn, utterance: Utterance) -> list[Product]:
    if not utterance.item:
        return _at(turn, utterance.position)
    meant = _at(turn, utterance.position) or _named(turn, utterance.item)
    if hits(CHEAPER, utterance.item) and (among := meant or products_in_hand(turn)):
        return [min(among, key=lowest_price)]
    return meant


def _named(turn: Turn, text: str, *, outright: bool = False) -> list[Product]:
    """Those whose titles the text has most of. "The Hush and the Clack keyboard" names two."""
    if not get_store().may_name_product(text):  # which most messages do not, and a search is dear
        return []
    shown, said = turn.state.products, " ".join(terms(text))
    # "Is it wireless?" is about what is in hand, and not about the Wireless Mouse.
    outright = outright or bool(shown and (bool(POINTING.search(text)) or len(terms(text)) < 2))
    matches: dict[str, tuple[Product, frozenset[str]]] = {}
    for product in turn.read(search_products, query=text, in_stock=False):
        title = terms(product.title)
        matched = hits(" ".join(title), said) | hits(product.title, text) & {*title}
        if matched and (not outright or len(matched) > 1 or matched >= {*title[-1:]}):
            matches[product.id] = product, matched
    most = max((len(matched) for _product, matched in matches.values()), default=0)
    best = [product for product, matched in matches.values() if len(matched) == most]
    if best and not SEVERAL.search(text):
        # "The flannel shirt" shares a word with the T-shirt too, and the search knows better.
        best = [product for product in best if matches[product.id][1] == matches[best[0].id][1]]
    return [product for product in best if product.id in shown and len(best) > 1] or best
