"""Which products the customer means: by name, by place in a list, or as "it"."""

import re
from collections.abc import Sequence
from decimal import Decimal

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.port import get_store
from orders.records import Product
from orders.search.words import stem, terms, words
from support.agent.state import Heard
from support.agent.turn import Option, Turn
from support.tools.declaration import Tools
from support.tools.reads import get_product_detail, search_products
from support.workflows.matching import hits, names_option
from support.workflows.showing import product_card

CATALOGUE_TOOLS: Tools = [search_products, get_product_detail]
SHOWN = 3
POINTING = re.compile(
    r"\b(?:the (?:first|second|third|last)(?: one)?|(?:this|that|which) one|its?|they|them)\b"
    r"|第[一二三123][个款]|[这那哪][个款]|它",
    re.I,
)
SEVERAL = re.compile(r"\b(?:and|or|vs|versus|than|from)\b|[和跟与]|还是", re.I)


def pick_product(turn: Turn) -> Product:
    for heard in reversed(turn.task.heard):
        if heard.step == "product" and heard.picks:
            meant = [turn.read(get_product_detail, product=heard.picks[0])]
        else:
            meant = _named_to_buy(turn, heard) if heard.step in (None, "product") else []
        if meant:
            break
    else:
        meant = products_in_hand(turn)
    if len(meant) != 1:
        options = [Option(product.id, product.title, product) for product in meant]
        turn.ask("product", _("Which product do you mean?"), options)
    remember(turn, meant)
    return meant[0]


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
    last = turn.state.finished.values.get("product") if turn.state.finished else None
    return [product for product in shown if product.title == last] or shown


def is_product_named(turn: Turn, text: str) -> bool:
    return bool(_named(turn, text, outright=True))


def is_only_a_name(text: str, product: Product) -> bool:
    """As in "what about kettles?"."""
    said, title = {*map(stem, words(text))}, terms(product.title)
    return bool(title) and title[-1] in said and said <= {*title} and "how" not in text.casefold()


def remember(turn: Turn, products: Sequence[Product]) -> None:
    """A list stays in hand while they talk about what is on it, so "the second one" still works."""
    ids = [product.id for product in products]
    if not set(ids) <= set(turn.state.products):
        turn.state.products = ids
    if len(products) == 1:
        turn.task.values["product"] = products[0].title


def show_products(turn: Turn, lead: str, products: Sequence[Product]) -> None:
    turn.say(lead, [product_card(product) for product in products])
    for product in products:
        offer_to_add(turn, product)


def offer_to_add(turn: Turn, product: Product, variant_words: str = "") -> None:
    label = _("Add %(product)s") % {"product": product.title}
    position = turn.state.products.index(product.id) + 1
    turn.offer(label, "cart_add", position=position, wanted=variant_words)


def named_options(product: Product, text: str) -> list[str]:
    values = dict.fromkeys(value for each in product.variants for value in each.options.values())
    return [value for value in values if names_option(value, text)]


def sold_out(product: Product, text: str) -> list[str]:
    """A sentence for each option that the text names and that cannot be had."""
    in_stock = [each for each in product.variants if each.covers(1)]
    named = named_options(product, text)
    exact = [
        each for each in product.variants if named and set(each.options.values()) == set(named)
    ]
    gone = [each.label for each in exact if not each.covers(1)] or [
        f"{product.title} ({value})"
        for value in named
        if not any(value in each.options.values() for each in in_stock)
    ]
    return [_("%(item)s is out of stock.") % {"item": label} for label in gone]


def kind_of(product: Product) -> str:
    """A title's last word is most often what the thing is."""
    return product.title.rpartition(" ")[2]


def lowest_price(product: Product) -> Decimal:
    return min(variant.price for variant in product.variants)


def without_pointing(text: str) -> str:
    return re.sub(r"(?i)\bthe\b", " ", POINTING.sub(" ", text)).strip() or text


def points_at_something(text: str) -> bool:
    return bool(POINTING.search(text))


def _at(turn: Turn, position: int | None) -> list[Product]:
    shown = turn.state.products
    if not position or abs(position) > len(shown):
        return []
    return [turn.read(get_product_detail, product=shown[position - (position > 0)])]


def _named_to_buy(turn: Turn, heard: Heard) -> list[Product]:
    if not heard.item:
        return _at(turn, heard.position)
    meant = _at(turn, heard.position) or _named(turn, heard.item)
    if hits("cheaper cheapest 便宜", heard.item) and (among := meant or products_in_hand(turn)):
        return [min(among, key=lowest_price)]
    return meant


def _named(turn: Turn, text: str, *, outright: bool = False) -> list[Product]:
    """Those whose titles the text has most of. "The Hush and the Clack keyboard" names two."""
    if not get_store().may_name_product(text):  # which most messages do not, and a search is dear
        return []
    shown, said = turn.state.products, " ".join(terms(text))
    # "Is it wireless?" is about what is in hand, and not about the Wireless Mouse.
    outright = outright or bool(shown and (points_at_something(text) or len(terms(text)) < 2))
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
