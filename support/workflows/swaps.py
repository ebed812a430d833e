"""The steps for choosing another variant, and a saved method to settle the difference."""

from collections.abc import Callable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.money import write_money
from orders.records import Line, Order, PaymentMethod, Product, Variant
from orders.rules.payments import methods_in_use
from orders.writes import Swap, Units
from support.agent.turn import Option, Turn
from support.tools.declaration import Tools, WriteTool
from support.tools.reads import get_account, get_product_detail

SWAP_TOOLS: Tools = [get_product_detail, get_account]


def variant_options(product: Product) -> list[Option[Variant]]:
    return [
        Option(v.sku, f"{v.label} · {write_money(v.price, product.currency)}", v)
        for v in product.variants
    ]


def pick_swaps(turn: Turn, picked: Sequence[tuple[Line, Units]], *, same_too: bool) -> list[Swap]:
    return [
        Swap(**dict(units), new_sku=_pick_variant(turn, line, item.new_sku, same_too).sku)
        for (line, units), item in zip(picked, turn.values.items, strict=True)
    ]


def _pick_variant(turn: Turn, line: Line, given: str | None, same_too: bool) -> Variant:
    step = f"variant:{line.id}"
    options = variant_options(turn.read(get_product_detail, product=line.product))
    turn.state.products = [line.product]  # for "is the green one in stock?"
    others = [each for each in options if same_too or each.key != line.sku or each.key == given]
    available = [option for option in others if option.value.covers(1)]
    if not available:
        message = _("We have no other version of %(item)s in stock.") % {"item": line.title}
        raise Refusal("OUT_OF_STOCK", message)
    question = _("What would you like instead of %(item)s?") % {"item": line.label}
    variant = turn.choose(step, question, others, given=given, fits=lambda each: each.covers(1))
    if not variant.covers(1):
        sold_out = _("%(item)s is out of stock.") % {"item": variant.label}
        turn.ask(step, f"{sold_out} {question}", available)
    return variant


def method_options(turn: Turn) -> list[Option[PaymentMethod]]:
    return [Option(m.id, m.label, m) for m in turn.read(get_account).payment_methods]


def pick_method(
    turn: Turn, fits: Callable[[PaymentMethod], bool] = lambda _method: True
) -> PaymentMethod:
    if not (options := method_options(turn)):
        message = _(
            "You have no saved payment method for that, and I can't take card details here."
        )
        raise Refusal("PAYMENT_METHOD_NEEDED", message)
    question = _("Which of your saved payment methods should I use?")
    return turn.choose("payment", question, options, given=turn.values.payment_method, fits=fits)


def chosen_method(turn: Turn) -> str | None:
    """Return a method only if the customer has named one."""
    named = turn.values.choices.get("payment", turn.values.payment_method)
    return None if named is None else pick_method(turn).id


def propose_swap(turn: Turn, tool: WriteTool[Any], order: Order, **arguments: Any) -> None:
    """Ask how to pay only if there is something to pay, and no obvious way."""
    method = chosen_method(turn)
    try:
        turn.propose(tool, order=order.number, payment_method=method, **arguments)
    except Refusal as refusal:
        if refusal.code != "PAYMENT_METHOD_NEEDED":
            raise
        method = pick_method(turn, lambda each: each.id in methods_in_use(order)).id
        turn.propose(tool, order=order.number, payment_method=method, **arguments)
