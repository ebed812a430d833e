from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Product
from orders.search.wishes import describe_wish, is_ruled_out
from orders.search.words import words
from support.agent.claude import Unavailable
from support.agent.claude.loop import look_around
from support.agent.turn import Turn
from support.tools.reads import get_product_detail, search_products
from support.workflows.declaration import Workflow
from support.workflows.matching import hits
from support.workflows.products import (
    CATALOGUE_TOOLS,
    SHOWN,
    kind_of,
    lowest_price,
    products_in_hand,
    show_products,
    sold_out,
)

WORDS_TRIED_ALONE = 4


@Workflow(
    name="search",
    topic="search",
    label=gettext_lazy("Find a product"),
    about="find or recommend products",
    hints={"cheaper": "wants something cheaper than the products just shown"},
    tools=CATALOGUE_TOOLS,
)
def search(turn: Turn) -> None:
    if turn.task.heard[-1].intent == "cheaper" and (in_hand := products_in_hand(turn)):
        _show_cheaper(turn, in_hand)
        return
    query = " ".join(heard.text for heard in turn.task.heard if not heard.pressed)[:4000]
    if not describe_wish(query) and not turn.latest("amount"):
        turn.ask("product", _("What are you looking for?"))
    limits = {"max_price": turn.latest("amount"), "in_stock": True}
    try:
        lead, found = _recommend(turn, query, limits)
    except Unavailable as error:
        turn.fall_back(error)
        lead, found = _look_up(turn, query, limits)
    if not found:
        turn.miss = "no product found"
        nothing = _("I couldn't find anything like that in stock. Could you try other words?")
        turn.say(lead or nothing)
        return
    turn.state.products = [product.id for product in found]
    show_products(turn, lead or _("Here's what I found."), found)


def _look_up(turn: Turn, query: str, limits: dict[str, Any]) -> tuple[str, list[Product]]:
    def find(wish: str) -> list[Product]:
        ranked = turn.read(search_products, query=wish, **limits)
        if hits("cheapest 便宜", query):
            ranked = sorted(ranked, key=lowest_price)
        return [each for each in ranked if not is_ruled_out(each, query)][:SHOWN]

    if found := find(query):
        # The search has left out the variants that are sold out, and they may have asked for one.
        gone = sold_out(turn.read(get_product_detail, product=found[0].id), query)
        return "\n".join(gone), found
    for product in turn.read(search_products, query=query, **limits | {"in_stock": False})[:1]:
        if not product.within(None, in_stock=True).variants:
            turn.state.products = [product.id]
            return _("%(item)s is out of stock.") % {"item": product.title}, []
    # Most of "a gift for my dad, he likes coffee" describes no product.
    for word in words(describe_wish(query))[::-1][:WORDS_TRIED_ALONE]:
        if found := find(word):
            return _("I couldn't find exactly that. This is the closest we have."), found
    return "", []


def _show_cheaper(turn: Turn, in_hand: list[Product]) -> None:
    """Of several it is the cheapest. For one, it is whatever is like it and costs less."""
    cheapest = min(in_hand, key=lowest_price)
    alike = turn.read(
        search_products, query=kind_of(cheapest), max_price=lowest_price(cheapest), in_stock=True
    )
    found = [each for each in alike if lowest_price(each) < lowest_price(cheapest)][:SHOWN]
    lead = _("Here's what costs less.") if found else _("This is the cheapest I can find.")
    turn.state.products = [product.id for product in found or [cheapest]]
    show_products(turn, lead, found or [cheapest])


def _recommend(turn: Turn, query: str, limits: dict[str, Any]) -> tuple[str, list[Product]]:
    """Only a product that a search returned, within the customer's limits, can be shown."""
    request = {"request": [heard.said for heard in turn.task.heard], **limits}
    fixed = {name: limit for name, limit in limits.items() if limit is not None}
    name = search_products.name
    findings = look_around(
        turn, "search", request, fixed={name: fixed}, first={name: {"query": query}}
    )
    if findings.in_prose:
        raise Unavailable("it did not say which products to show")
    seen = (result for result in findings.results if isinstance(result, Product))
    allowed = {p.id: p for product in seen if (p := product.within(**limits)).variants}
    picked = list(dict.fromkeys(findings.products))[:SHOWN]
    if not set(picked) <= set(allowed) or not findings.results:
        raise Unavailable("it recommended what it had not found")
    return findings.text if picked else "", [allowed[product] for product in picked]
