"""The steps for choosing another variant, and a saved method to settle the difference."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.money import write_money
from orders.records import Line, Order, PaymentMethod, Product, Provider, Reason, Variant
from orders.rules.payments import methods_in_use
from orders.writes import Swap, Units
from support.agent.commands import Intent
from support.agent.state import Heard
from support.agent.turn import Option, Turn
from support.tools.declaration import Tools, WriteTool
from support.tools.reads import get_account, get_product_detail
from support.workflows.matching import hits, named_goods, names_option
from support.workflows.steps import known_reason

SWAP_TOOLS: Tools = [get_product_detail, get_account]
SAME = "same identical replacement new another 新的"
SIZES = ["XXS", "XS", "S", "M", "L", "XL", "XXL", "XXXL"]
SIZE_UP = re.compile(r"\b(?:bigger|larger|(?<!two )size up|up a size)\b|大一[号码点些]", re.I)
SIZE_DOWN = re.compile(r"\b(?:smaller|(?<!two )size down|down a size)\b|小一[号码点些]", re.I)


def variant_options(product: Product) -> list[Option[Variant]]:
    return [
        Option(v.sku, f"{v.label} · {write_money(v.price, product.currency)}", v)
        for v in product.variants
    ]


def pick_swaps(turn: Turn, picked: Sequence[tuple[Line, Units]], *, same_too: bool) -> list[Swap]:
    lines = [line for line, _units in picked]
    return [
        Swap(**dict(units), new_sku=_pick_variant(turn, line, lines, same_too).sku)
        for line, units in picked
    ]


def _pick_variant(turn: Turn, line: Line, lines: Sequence[Line], same_too: bool) -> Variant:
    step = f"variant:{line.id}"
    options = variant_options(turn.read(get_product_detail, product=line.product))
    turn.state.products = [line.product]  # for "is the green one in stock?"
    others = [option for option in options if same_too or option.key != line.sku]
    available = [option for option in others if option.value.covers(1)]
    if not available:
        message = _("We have no other version of %(item)s in stock.") % {"item": line.title}
        raise Refusal("OUT_OF_STOCK", message)

    broken = known_reason(turn) in (Reason.DAMAGED, Reason.DEFECTIVE)

    def named(heard: Heard) -> Sequence[Option[Variant]]:
        answers = heard.intent == Intent.ANSWER and heard.step in (step, "confirm")
        wanted = heard.wanted or (heard.item if answers else "")
        if len(lines) == 1 and (resized := _next_size(others, line, heard.text)):
            return _closest(others, line, wanted) or resized
        if not wanted and broken and hits("replace replacement 换一 换新 新的", heard.text):
            return _closest(others, line, SAME)
        if len(lines) > 1 and heard.step != step and wanted:
            # Each item takes its variant from its own part of the sentence.
            parts = re.split(r"\band\b|[,，和]", f"{heard.item} {heard.wanted}")
            wanted = " ".join(part for part in parts if [line] in named_goods(lines, part))
        return _closest(others, line, wanted)

    question = _("What would you like instead of %(item)s?") % {"item": line.label}
    variant = turn.choose(step, question, others, named=named, likely=available)
    if not variant.covers(1):
        sold_out = _("%(item)s is out of stock.") % {"item": variant.label}
        turn.ask(step, f"{sold_out} {question}", available)
    return variant


def _next_size(options: Sequence[Option[Variant]], line: Line, text: str) -> list[Option[Variant]]:
    step = bool(SIZE_UP.search(text)) - bool(SIZE_DOWN.search(text))
    for name, size in line.options.items():
        if step and size.upper() in SIZES[1:-1]:
            wanted = line.options | {name: SIZES[SIZES.index(size.upper()) + step]}
            return [option for option in options if option.value.options == wanted]
    return []


def _closest(
    options: Sequence[Option[Variant]], line: Line, text: str
) -> Sequence[Option[Variant]]:
    """Whatever the customer does not mention stays as it is."""

    def fit(option: Option[Variant]) -> tuple[int, int]:
        values = option.value.options.items()
        changed = [value for name, value in values if line.options.get(name) != value]
        asked_for = sum(
            names_option(value, text) or value.startswith(f"{text} ")  # "12" for "12 inch"
            for value in changed
        )
        return asked_for + (option.key.casefold() in text.casefold()) * 100, -len(changed)

    best = max(map(fit, options))
    if best[0]:
        return [option for option in options if fit(option) == best]
    return [option for option in options if option.key == line.sku and hits(SAME, text)]


def method_options(turn: Turn) -> list[Option[PaymentMethod]]:
    return [Option(m.id, m.label, m) for m in turn.read(get_account).payment_methods]


def named_methods(
    options: Sequence[Option[PaymentMethod]], heard: Heard
) -> list[Option[PaymentMethod]]:
    text = heard.wanted or (heard.item if heard.step in ("payment", "confirm") else "")
    scores = [len(hits(_names(option.value), text) - {"card", "ending"}) for option in options]
    return [o for o, score in zip(options, scores, strict=True) if score == max(scores) > 0]


def _names(method: PaymentMethod) -> str:
    return (
        f"{method.label} gift voucher store 礼品卡"
        if method.provider is Provider.GIFT_CARD
        else method.label
    )


def pick_method(
    turn: Turn,
    options: Sequence[Option[PaymentMethod]],
    likely: Sequence[Option[PaymentMethod]] = (),
) -> PaymentMethod:
    if not options:
        message = _(
            "You have no saved payment method for that, and I can't take card details here."
        )
        raise Refusal("PAYMENT_METHOD_NEEDED", message)
    return turn.choose(
        "payment",
        _("Which of your saved payment methods should I use?"),
        options,
        named=lambda heard: named_methods(options, heard),
        likely=likely,
    )


def chosen_method(turn: Turn) -> str | None:
    """A method only if the customer has named one."""
    options = method_options(turn)
    named = any(named_methods(options, heard) for heard in turn.task.heard)
    return pick_method(turn, options).id if named or turn.picked("payment") else None


def propose_swap(turn: Turn, tool: WriteTool[Any], order: Order, **arguments: Any) -> None:
    """Asks how to pay only if there is something to pay, and no obvious way."""
    method = chosen_method(turn)
    try:
        turn.propose(tool, order=order.number, payment_method=method, **arguments)
    except Refusal as refusal:
        if refusal.code != "PAYMENT_METHOD_NEEDED":
            raise
        options = method_options(turn)
        in_use = [option for option in options if option.key in methods_in_use(order)]
        method = pick_method(turn, options, in_use).id
        turn.propose(tool, order=order.number, payment_method=method, **arguments)
