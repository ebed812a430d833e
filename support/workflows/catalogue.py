"""Products that the customer names: their details, reviews and stock."""

from collections.abc import Sequence
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.prose import join_items
from orders.records import Product
from support.agent.turn import Turn
from support.tools.declaration import Tools
from support.tools.reads import get_product_detail, search_help, search_products
from support.workflows.cards import product_card, quoted, reviews_card, stock_in_words
from support.workflows.declaration import Workflow

CATALOGUE_TOOLS: Tools = [search_products, get_product_detail]
SHOWN = 3


@Workflow(
    name="details",
    topic="question",
    label=gettext_lazy("Tell me about a product"),
    tools=CATALOGUE_TOOLS,
)
def details(turn: Turn) -> str | None:
    if not (products := given_products(turn)):
        return "question"
    show_products(turn, _("Here are the details."), products)
    return None


@Workflow(
    name="reviews",
    topic="question",
    label=gettext_lazy("See a product's reviews"),
    tools=CATALOGUE_TOOLS,
)
def reviews(turn: Turn) -> str | None:
    if not (products := given_products(turn)):
        return "question"
    turn.say(cards=[reviews_card(product) for product in products])
    return None


@Workflow(
    name="stock",
    topic="question",
    label=gettext_lazy("Check what is in stock"),
    tools=[search_help, *CATALOGUE_TOOLS],
)
def stock(turn: Turn) -> str | None:
    if not (products := given_products(turn)):
        return "question"
    lacking = False
    for product in products:
        options = [each for each in turn.values.options if each in option_values(product)]
        gone = sold_out(product, options)
        if gone or not product.within(None, in_stock=True).variants:
            lacking = True
            turn.say("\n".join(dict.fromkeys([*gone, stock_in_words(product)])))
            continue
        yes = _("%(item)s is in stock.") % {"item": f"{product.title} ({join_items(options)})"}
        turn.say(yes if options else stock_in_words(product))
        offer_to_add(turn, product, options)
    if lacking:
        restocks = _("When are sold-out items back in stock?")
        for passage in turn.read(search_help, query=restocks, best_only=True):
            turn.say(quoted(passage))
    return None


def given_products(turn: Turn) -> list[Product]:
    """Read the task's products. A list stays in hand while they talk about what is on it."""
    products = [turn.read(get_product_detail, product=each) for each in turn.values.products]
    if not set(turn.values.products) <= set(turn.state.products):
        turn.state.products = [*turn.values.products]
    if len(products) == 1:
        turn.task.summary["product"] = products[0].title
    return products


def show_products(turn: Turn, lead: str, products: Sequence[Product]) -> None:
    turn.say(lead, [product_card(product) for product in products])
    for product in products:
        offer_to_add(turn, product)


def offer_to_add(turn: Turn, product: Product, options: Sequence[str] = ()) -> None:
    label = _("Add %(product)s") % {"product": product.title}
    turn.offer(label, "cart_add", products=[product.id], options=options)


def option_values(product: Product) -> list[str]:
    return list(dict.fromkeys(v for each in product.variants for v in each.options.values()))


def sold_out(product: Product, options: Sequence[str]) -> list[str]:
    """Return a sentence for each of these options that cannot be had."""
    in_stock = [each for each in product.variants if each.covers(1)]
    exact = [v for v in product.variants if options and set(v.options.values()) == set(options)]
    gone = [each.label for each in exact if not each.covers(1)] or [
        f"{product.title} ({value})"
        for value in options
        if value in option_values(product)
        and not any(value in each.options.values() for each in in_stock)
    ]
    return [_("%(item)s is out of stock.") % {"item": label} for label in gone]


def lowest_price(product: Product) -> Decimal:
    return min(variant.price for variant in product.variants)
