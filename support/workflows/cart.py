"""The cart and the wishlist. Their changes run at once, and come with Undo."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.money import write_money
from orders.records import Cart, CartLine, Product
from orders.rules.shopping import add_up
from support.agent.turn import Option, Turn
from support.conversations.replies import Card
from support.models import Status
from support.tools import writes
from support.tools.cards import counted, total_rows
from support.tools.declaration import write_tool_named
from support.tools.reads import get_cart
from support.workflows.catalogue import CATALOGUE_TOOLS, given_products
from support.workflows.declaration import Workflow
from support.workflows.swaps import variant_options


@Workflow(
    name="cart_view",
    topic="cart",
    label=gettext_lazy("Show my cart"),
    about="Show their cart and wishlist",
    takes=[],
    tools=[get_cart],
)
def cart_view(turn: Turn) -> None:
    cart = turn.read(get_cart)
    cards = [_cart_card(cart)] if cart.lines else []
    if cart.wishlist:
        rows = [(wish.label, write_money(wish.price, cart.currency)) for wish in cart.wishlist]
        cards.append(Card(kind="details", title=_("Your wishlist"), rows=rows))
    turn.say("" if cart.lines else _("Your cart is empty."), cards)
    if cart.lines:
        turn.offer(_("Check out"), "checkout")


@Workflow(
    name="cart_add",
    topic="cart",
    label=gettext_lazy("Add something to my cart"),
    about="Put a product in the cart. Give the `sku`, or only `products` to ask which variant",
    takes=["sku", "products", "quantity"],
    tools=[*CATALOGUE_TOOLS, writes.add_to_cart],
)
def cart_add(turn: Turn) -> None:
    turn.propose(writes.add_to_cart, sku=_pick_sku(turn), quantity=turn.values.quantity or 1)


@Workflow(
    name="wishlist",
    topic="cart",
    label=gettext_lazy("Save something for later"),
    about="Save a product to the wishlist",
    takes=["sku", "products", "remove"],
    tools=[*CATALOGUE_TOOLS, get_cart, writes.add_to_wishlist],
)
def wishlist(turn: Turn) -> None:
    turn.propose(writes.add_to_wishlist, sku=_pick_sku(turn), wanted=not turn.values.remove)


@Workflow(
    name="cart_remove",
    topic="cart",
    label=gettext_lazy("Remove something from my cart"),
    about="Take a product out of the cart",
    takes=["sku"],
    tools=[get_cart, writes.remove_from_cart, writes.update_cart_quantity],
)
def cart_remove(turn: Turn) -> None:
    line = _pick_line(turn)
    if turn.values.quantity:
        left = max(line.quantity - turn.values.quantity, 0)
        turn.propose(writes.update_cart_quantity, sku=line.sku, quantity=left)
    else:
        turn.propose(writes.remove_from_cart, sku=line.sku)


@Workflow(
    name="cart_quantity",
    topic="cart",
    label=gettext_lazy("Change a quantity in my cart"),
    about="Set how many of something the cart holds",
    takes=["sku", "quantity"],
    tools=[get_cart, writes.update_cart_quantity],
)
def cart_quantity(turn: Turn) -> None:
    line, quantity = _pick_line(turn), turn.values.quantity
    if quantity is None:
        turn.ask("quantity", _("How many of %(item)s would you like?") % {"item": line.label})
    turn.propose(writes.update_cart_quantity, sku=line.sku, quantity=quantity)


@Workflow(
    name="undo",
    topic="cart",
    label=gettext_lazy("Undo"),
    about="Undo the last change to the cart or wishlist",
    takes=[],
    tools=[writes.update_cart_quantity, writes.add_to_wishlist],
)
def undo(turn: Turn) -> None:
    action = turn.conversation.actions.filter(status=Status.DONE).last()
    tool = write_tool_named(action.tool) if action else None
    if action is None or tool is None or tool.undo is None:
        raise Refusal("NOTHING_TO_UNDO", _("There's no cart or wishlist change to undo."))
    name, write = tool.undo(tool.arguments(**action.arguments), action.quoted)
    turn.propose(write_tool_named(name), **dict(write))


def _cart_card(cart: Cart) -> Card:
    rows = [
        (counted(line.quantity, line.label), write_money(line.price * line.quantity, cart.currency))
        for line in cart.lines
    ]
    rows += total_rows(add_up(cart), cart.currency)
    return Card(kind="details", title=_("Your cart"), rows=rows)


def _pick_sku(turn: Turn) -> str:
    if turn.values.sku:
        return turn.values.sku
    product = _pick_product(turn)
    named = set(turn.values.options)
    options = variant_options(product)
    options = [each for each in options if named <= {*each.value.options.values()}] or options
    question = _("Which %(product)s would you like?") % {"product": product.title}
    return turn.choose("variant", question, options, fits=lambda each: each.covers(1)).sku


def _pick_product(turn: Turn) -> Product:
    if picked := turn.picked("product"):
        turn.values.products = [picked]
    products = given_products(turn)
    if len(products) != 1:
        options = [Option(product.id, product.title, product) for product in products]
        turn.ask("product", _("Which product do you mean?"), options)
    return products[0]


def _pick_line(turn: Turn) -> CartLine:
    lines = turn.read(get_cart).lines
    if not lines:
        raise Refusal("CART_EMPTY", _("Your cart is empty."))
    options = [Option(line.sku, line.label, line) for line in lines]
    return turn.choose("item", _("Which item in your cart?"), options, given=turn.values.sku)
