"""Resolves which of an order's lines are meant, and how many of each."""

import re
from collections.abc import Sequence

from orders.records import Line, Order, Reason
from support.agent import words
from support.agent.embedded.matching import is_plural, named_goods
from support.agent.embedded.resolution.descriptions import (
    ITEM_COUNT,
    by_price,
    is_price_of_an_order,
)
from support.agent.embedded.resolution.kept_items import kept_lines, left_out, only_lines
from support.agent.order_history import read_recent
from support.agent.requests import Intent, Item
from support.agent.turn import Question, Turn
from support.agent.utterances import Utterance
from support.workflows.steps import EVERYTHING, item_options, open_lines

SWAPS = ("exchange", "change_items")
SHORT = 4  # words
IN_PASSING = re.compile(words.pattern("items.in_passing"), re.I)
ITEM_IN_WANTED = [re.compile(each, re.I) for each in words.listed("swaps.item_in_wanted")]


def resolve_items(turn: Turn, order: Order) -> None:
    """Fill in the items, if the words leave no doubt about any of them."""
    groups = _named_lines(turn, order)
    if not any(map(_is_ambiguous, groups)):
        _take(turn, groups)


def answer_which_item(turn: Turn, question: Question, order: Order) -> None:
    # After "has my sweater shipped?", "can I change the size?" is about the sweater.
    lines = open_lines(order)
    in_focus = [line for line in lines if line.sku == turn.state.item] or lines
    groups = _named_lines(turn, order) or [in_focus]
    for group in filter(_is_ambiguous, groups):
        options = item_options(order, group, with_all=turn.task.workflow not in SWAPS)
        turn.ask(question.step, question.text, options)
    _take(turn, groups)


def bought_lines(turn: Turn) -> list[Line]:
    """Return the lines of their recent orders. A guest has none."""
    orders = read_recent(turn) if turn.conversation.context.verified else []
    return [line for order in orders for line in order.lines]


def _counts_units(utterance: Utterance) -> bool:
    """In "the order with two items", the number only says which order."""
    return utterance.intent != Intent.OTHER and not ITEM_COUNT.search(utterance.text)


def item_words(utterance: Utterance) -> str:
    """What is wanted can name the item too: "can I get the shirt in large, and the mug in sand"."""
    titles = [title for each in ITEM_IN_WANTED for title in each.findall(utterance.wanted)]
    return " ".join([utterance.item, *titles])


def _is_ambiguous(group: Sequence[Line]) -> bool:
    return len({line.label for line in group}) > 1


def _take(turn: Turn, groups: Sequence[Sequence[Line]]) -> None:
    lines = [group[0] for group in groups]
    turn.values.items = [Item(line=ln.id, quantity=_quantity(turn, ln, lines)) for ln in lines]


def _named_lines(turn: Turn, order: Order) -> list[list[Line]]:
    """The lines that the customer has named, as groups. A group of several is still ambiguous."""
    chosen: list[list[Line]] = []
    for utterance in turn.task.utterances:
        if utterance.step == "item" and utterance.picks:
            keys = (f"{order.number}:{line.id}" for line in order.lines)
            pressed = [
                line for key, line in zip(keys, order.lines, strict=True) if key in utterance.picks
            ]
            everything = f"{order.number}:{EVERYTHING}" in utterance.picks
            groups = [[line] for line in (open_lines(order) if everything else pressed)]
        else:
            kept = kept_lines(order.lines, utterance.said, listed=bool(chosen))
            groups = _lines_in_words(turn, order, utterance, chosen, kept)
            chosen = _without(chosen, kept) or chosen
        if not groups:
            continue
        named = [line for group in groups for line in group]
        settled = [group for group in chosen if len(group) == 1 and group[0] not in named]
        clarifies = utterance.step == "item" and len(settled) < len(chosen)
        chosen = [*settled, *groups] if utterance.additional or clarifies else groups
    return [[line for line in group if line.unclaimed] or group[:1] for group in chosen]


def _lines_in_words(
    turn: Turn,
    order: Order,
    utterance: Utterance,
    chosen: Sequence[list[Line]],
    kept: Sequence[Line],
) -> list[list[Line]]:
    said = item_words(utterance)
    for phrase in left_out(utterance.said, listed=bool(chosen)) if kept else ():
        said = said.replace(phrase.strip(), " ")
    lines = [line for line in order.lines if line not in kept]
    lines = lines if named_goods(lines, said) else order.lines
    # In "only the lamp came", it is the rest that is missing.
    if utterance.reason is not Reason.MISSING and (only := only_lines(lines, said)):
        return only
    if utterance.step not in (None, "order", "item", "confirm"):
        return _instead_of(chosen, lines, said) if utterance.step.startswith("variant") else []
    if named_goods(lines, rest := IN_PASSING.sub("", said)):
        said = rest
    # While a swap is being confirmed, "the blue one" is the variant that they want.
    by_option = utterance.step == "item" or turn.task.workflow not in SWAPS
    groups = named_goods(lines, said, by_option=by_option)
    if utterance.excepted:
        return _all_but(order, utterance.excepted)
    if not groups and _ranks_items(turn, utterance):
        ends = by_price(utterance.item, open_lines(order), lambda line: line.unit_price)
        return [ends] if ends else []
    if utterance.everything:
        return [[line] for line in [ln for g in groups for ln in g] or open_lines(order)]
    # Beside "take the mug off", another mention of the mug does not put it back.
    return _without(groups, kept) if _without(chosen, kept) else groups


def _without(groups: Sequence[list[Line]], kept: Sequence[Line]) -> list[list[Line]]:
    return [rest for group in groups if (rest := [line for line in group if line not in kept])]


def _instead_of(chosen: Sequence[list[Line]], lines: Sequence[Line], said: str) -> list[list[Line]]:
    """Asked for a variant, they may say that it is another item that they want to swap."""
    asked_about = [line for group in chosen for line in group]
    groups = named_goods(lines, said)
    is_a_sentence = len(said.split()) > SHORT  # a bare "leather" is an option, whoever has it
    return groups if is_a_sentence and _without(groups, asked_about) == groups else []


def _all_but(order: Order, excepted: str) -> list[list[Line]]:
    """Empty if it is not plain what they leave out, so that they are asked."""
    lines = open_lines(order)
    kept = named_goods(lines, excepted, by_option=True)
    kept = kept or list(filter(None, [by_price(excepted, lines, lambda line: line.unit_price)]))
    if not kept or any(map(_is_ambiguous, kept)):
        return []
    return [[line] for line in lines if not any(line in group for group in kept)]


def _ranks_items(turn: Turn, utterance: Utterance) -> bool:
    """Elsewhere "the cheapest" is an order, or the variant that they want."""
    if utterance.step == "item":
        return True
    about_an_order = utterance.step == "order" or is_price_of_an_order(utterance.item)
    return not about_an_order and not (utterance.step and turn.task.workflow in SWAPS)


def _quantity(turn: Turn, line: Line, lines: Sequence[Line]) -> int | None:
    step = f"quantity:{line.sku}"
    quantity = next(
        (each.quantity for each in turn.task.values.items if each.line == line.id), None
    )
    for utterance in turn.task.utterances:
        named = named_goods(lines, utterance.item, by_option=True)
        about_it = utterance.step == step or len(lines) == 1 or named == [[line]]
        if utterance.step == step and utterance.picks:
            quantity = int(utterance.picks[0])
        elif utterance.excepted:
            quantity = line.unclaimed
        elif utterance.quantity and about_it and _counts_units(utterance):
            quantity = utterance.quantity
        elif utterance.everything or any(pick.endswith(EVERYTHING) for pick in utterance.picks):
            quantity = line.unclaimed
        elif quantity is None and [line] in named and not is_plural(line.title, utterance.item):
            quantity = 1
    return quantity or None
