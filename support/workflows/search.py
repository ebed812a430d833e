"""Finds products without a model: one filtered, ranked search."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Product
from orders.search.wishes import describe_wish, is_open_ended, is_ruled_out
from orders.search.words import words
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.tools.reads import get_product_detail, search_products
from support.workflows.catalogue import (
    CATALOGUE_TOOLS,
    SHOWN,
    given_products,
    lowest_price,
    show_products,
    sold_out,
)
from support.workflows.declaration import Workflow

WORDS_TRIED_ALONE = 4


@Workflow(
    name="search", topic="search", label=gettext_lazy("Find a product"), tools=CATALOGUE_TOOLS
)
def search(turn: Turn) -> None:
    if turn.values.cheapest and (in_hand := given_products(turn)):
        _show_cheaper(turn, in_hand)
        return
    if is_open_ended(turn.values.query) and not turn.values.amount:
        turn.ask("product", _("What are you looking for?"))
    lead, found = _look_up(turn, turn.values.query)
    if not found:
        turn.outcome.miss = "no product found"
        nothing = _("I couldn't find anything like that in stock. Could you try other words?")
        turn.say(lead or nothing)
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return
    turn.state.products = [product.id for product in found]
    show_products(turn, lead or _("Here's what I found."), found)
    if lead:  # these are not quite what they asked for
        turn.offer(_("Talk to a person"), Intent.HUMAN)


def kind_of(product: Product) -> str:
    """Return what the thing is, which is most often its title's last word."""
    return product.title.rpartition(" ")[2]


def _look_up(turn: Turn, query: str) -> tuple[str, list[Product]]:
    budget = turn.values.amount

    def find(wish: str) -> list[Product]:
        ranked = turn.read(search_products, query=wish, max_price=budget)
        if turn.values.cheapest:
            ranked = sorted(ranked, key=lowest_price)
        return [each for each in ranked if not is_ruled_out(each, query)][:SHOWN]

    if found := find(query):
        # The search has left out the variants that are sold out, and they may have asked for one.
        whole = turn.read(get_product_detail, product=found[0].id)
        return "\n".join(sold_out(whole, turn.values.options)), found
    for product in turn.read(search_products, query=query, max_price=budget, in_stock=False)[:1]:
        if not product.within(None, in_stock=True).variants:
            turn.state.products = [product.id]
            return _("%(item)s is out of stock.") % {"item": product.title}, []
    if budget and (dearer := turn.read(search_products, query=query)):
        lead = _("I found nothing like that within your budget. This is the closest in price.")
        return lead, [min(dearer[:SHOWN], key=lowest_price)]
    # Most of "a gift for my dad, he likes coffee" describes no product.
    for word in words(describe_wish(query))[::-1][:WORDS_TRIED_ALONE]:
        if found := find(word):
            return _("I couldn't find exactly that. This is the closest we have."), found
    return "", []


def _show_cheaper(turn: Turn, in_hand: list[Product]) -> None:
    """Show the cheapest of several, or for one, whatever is like it and costs less."""
    cheapest = min(in_hand, key=lowest_price)
    alike = turn.read(search_products, query=kind_of(cheapest), max_price=lowest_price(cheapest))
    found = [each for each in alike if lowest_price(each) < lowest_price(cheapest)][:SHOWN]
    lead = _("Here's what costs less.") if found else _("This is the cheapest I can find.")
    turn.state.products = [product.id for product in found or [cheapest]]
    show_products(turn, lead, found or [cheapest])
