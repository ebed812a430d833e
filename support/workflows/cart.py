"""The cart and the wishlist. Their changes run at once, and come with Undo."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.money import write_money
from orders.records import Cart, CartLine, Variant
from orders.rules.shopping import add_up
from support.agent.state import Heard, Task
from support.agent.turn import Option, Switch, Turn
from support.conversations.replies import Card
from support.models import Status
from support.tools import writes
from support.tools.cards import counted, total_rows
from support.tools.declaration import write_tool_named
from support.tools.reads import get_cart
from support.workflows.declaration import Workflow
from support.workflows.matching import hits, named_goods, option_hits
from support.workflows.products import CATALOGUE_TOOLS, pick_product
from support.workflows.swaps import variant_options


@Workflow(
    name="cart_view",
    topic="cart",
    label=gettext_lazy("Show my cart"),
    about="see their cart or wishlist",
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
    about="put a product in the cart",
    tools=[*CATALOGUE_TOOLS, writes.add_to_cart],
    absorbs=["cart_quantity"],
)
def cart_add(turn: Turn) -> None:
    _queue_the_others(turn)
    variant = _pick_variant(turn)
    turn.propose(writes.add_to_cart, sku=variant.sku, quantity=turn.latest("quantity") or 1)


@Workflow(
    name="wishlist",
    topic="cart",
    label=gettext_lazy("Save something for later"),
    about="save a product to the wishlist",
    tools=[*CATALOGUE_TOOLS, get_cart, writes.add_to_wishlist],
)
def wishlist(turn: Turn) -> None:
    request = turn.task.heard[0].text
    if hits("show see view what what's list 看看 查看", request) and not hits(
        "add save put", request
    ):
        raise Switch("cart_view")
    removing = hits("remove delete off 删除", request)
    turn.propose(writes.add_to_wishlist, sku=_pick_variant(turn).sku, wanted=not removing)


@Workflow(
    name="cart_remove",
    topic="cart",
    label=gettext_lazy("Remove something from my cart"),
    about="take a product out of the cart",
    tools=[get_cart, writes.remove_from_cart],
)
def cart_remove(turn: Turn) -> None:
    if turn.latest("quantity"):
        line = _pick_line(turn)
        turn.task.heard[-1].quantity = max(line.quantity - turn.latest("quantity"), 0)
        raise Switch("cart_quantity")
    turn.propose(writes.remove_from_cart, sku=_pick_line(turn).sku)


@Workflow(
    name="cart_quantity",
    topic="cart",
    label=gettext_lazy("Change a quantity in my cart"),
    about="set how many of something the cart holds",
    tools=[get_cart, writes.update_cart_quantity],
)
def cart_quantity(turn: Turn) -> None:
    line, quantity = _pick_line(turn), turn.latest("quantity")
    if quantity is None:
        turn.ask("quantity", _("How many of %(item)s would you like?") % {"item": line.label})
    turn.propose(writes.update_cart_quantity, sku=line.sku, quantity=quantity)


@Workflow(
    name="undo",
    topic="cart",
    label=gettext_lazy("Undo"),
    about="undo the last change to the cart or wishlist",
    tools=[writes.update_cart_quantity, writes.add_to_wishlist],
)
def undo(turn: Turn) -> None:
    action = turn.conversation.actions.filter(status=Status.DONE).last()
    tool = write_tool_named(action.tool) if action else None
    if action is None or tool is None or tool.undo is None:
        raise Refusal("NOTHING_TO_UNDO", _("There's no cart or wishlist change to undo."))
    name, write = tool.undo(tool.arguments(**action.arguments), action.quoted)
    turn.propose(write_tool_named(name), **dict(write))


def _queue_the_others(turn: Turn) -> None:
    """After "add both", each product shown becomes a task of its own."""
    task, heard = turn.task, turn.task.heard[-1]
    if heard.everything and len(shown := turn.state.products) > 1:
        values = {"everything": False, "quantity": None, "item": ""}
        task.heard, *later = (
            [heard.model_copy(update={**values, "position": n + 1})] for n in range(len(shown))
        )
        turn.state.tasks[1:1] = [Task(workflow=task.workflow, heard=each) for each in later]


def _cart_card(cart: Cart) -> Card:
    rows = [
        (counted(line.quantity, line.label), write_money(line.price * line.quantity, cart.currency))
        for line in cart.lines
    ]
    rows += total_rows(add_up(cart), cart.currency)
    return Card(kind="details", title=_("Your cart"), rows=rows)


def _pick_variant(turn: Turn) -> Variant:
    options = variant_options(product := pick_product(turn))

    def named(heard: Heard) -> list[Option[Variant]]:
        text = f"{heard.item} {heard.wanted}"
        scores = [
            option_hits(o.value, text) + (o.key.casefold() in text.casefold()) for o in options
        ]
        return [o for o, score in zip(options, scores, strict=True) if score == max(scores) > 0]

    # After "does it come in yellow?", "I'll have that" means the yellow one.
    asked = turn.state.finished.values.get("question", "") if turn.state.finished else ""
    in_stock = [option for option in options if option.value.covers(1)]
    return turn.choose(
        "variant",
        _("Which %(product)s would you like?") % {"product": product.title},
        options,
        named=named,
        likely=[option for option in in_stock if option_hits(option.value, asked)] or in_stock,
    )


def _pick_line(turn: Turn) -> CartLine:
    lines = turn.read(get_cart).lines
    if not lines:
        raise Refusal("CART_EMPTY", _("Your cart is empty."))
    options = [Option(line.sku, line.label, line) for line in lines]

    def named(heard: Heard) -> list[Option[CartLine]]:
        meant = [line for group in named_goods(lines, heard.item, by_option=True) for line in group]
        return [option for option in options if option.value in meant]

    question = _("Which item in your cart?")
    # Something that is not in the cart, or no longer, must not be taken for the one thing that is.
    # Only a model's `item` is sure to be a name: the embedded reader's can be "remove it".
    asked = [heard for heard in turn.task.heard if heard.item]
    by_name = asked and asked[-1].turn_seq
    if by_name and not turn.picked("item") and not any(map(named, asked)):
        turn.ask("item", question, options)
    return turn.choose("item", question, options, named=named)
