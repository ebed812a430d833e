"""Finding products, and the step that settles which one the customer means."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Product
from orders.search.wishes import is_ruled_out
from support.agent.claude import Unavailable
from support.agent.claude.loop import look_around
from support.agent.state import Heard
from support.agent.turn import Option, Turn
from support.tools.declaration import Tools
from support.tools.reads import get_product_detail, search_products
from support.workflows.declaration import Workflow
from support.workflows.matching import hits
from support.workflows.showing import product_card

CATALOGUE_TOOLS: Tools = [search_products, get_product_detail]
SHOWN = 3


@Workflow(
    name="search",
    topic="search",
    label=gettext_lazy("Find a product"),
    about="find, compare or recommend products, or whether one is in stock",
    tools=CATALOGUE_TOOLS,
)
def search(turn: Turn) -> None:
    query = " ".join(heard.text for heard in turn.task.heard if not heard.pressed)[:4000]
    if not query:
        turn.ask("product", _("What are you looking for?"))
    limits = {"max_price": turn.latest("amount"), "in_stock": True}
    try:
        reasons, found = _recommend(turn, query, limits)
    except Unavailable:
        ranked = turn.read(search_products, query=query, **limits)
        reasons, found = "", [each for each in ranked if not is_ruled_out(each, query)][:SHOWN]
    if not found:
        turn.miss = "no product found"
        turn.say(_("I couldn't find anything like that in stock. Could you try other words?"))
        return
    turn.state.products = [product.id for product in found]
    turn.say(reasons or _("Here's what I found."), [product_card(product) for product in found])
    for position, product in enumerate(found, 1):
        label = _("Add %(product)s") % {"product": product.title}
        turn.offer(label, "cart_add", position=position)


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
    return findings.text, [allowed[product] for product in picked]


def pick_product(turn: Turn) -> Product:
    for heard in reversed(turn.task.heard):
        if heard.step == "product" and heard.picks:
            meant = [turn.read(get_product_detail, product=heard.picks[0])]
        else:
            meant = named_products(turn, heard) if heard.step in (None, "product") else []
        if meant:
            break
    else:
        meant = products_in_hand(turn)
    if len(meant) != 1:
        options = [Option(product.id, product.title, product) for product in meant]
        turn.ask("product", _("Which product do you mean?"), options)
    turn.state.products = (
        turn.state.products if meant[0].id in turn.state.products else [meant[0].id]
    )
    turn.task.values["product"] = meant[0].title
    return meant[0]


def products_in_hand(turn: Turn) -> list[Product]:
    """What "it" can mean: those last shown, or the one of them that was just talked about."""
    shown = [turn.read(get_product_detail, product=each) for each in turn.state.products]
    last = turn.state.finished.values.get("product") if turn.state.finished else None
    return [product for product in shown if product.title == last] or shown


def named_products(turn: Turn, heard: Heard) -> list[Product]:
    """By their place among those last shown, or by the most words of their title."""
    shown = turn.state.products
    if heard.position and abs(heard.position) <= len(shown):
        return [turn.read(get_product_detail, product=shown[heard.position - (heard.position > 0)])]
    if not heard.item:
        return []
    found = turn.read(search_products, query=heard.item, in_stock=False)
    scores = [len(hits(product.title, heard.item)) for product in found]
    best = [p for p, score in zip(found, scores, strict=True) if score == max(scores) > 0]
    return [product for product in best if product.id in shown] or best
