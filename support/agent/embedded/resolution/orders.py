"""Resolves which order is meant. A reference that fails never gives way to another order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

from django.utils.translation import gettext as _

from orders.errors import order_not_found
from orders.order_list import Listing, WithheldOrder, sound_orders
from orders.order_numbers import OrderName, OrderNumbers, runs_of
from orders.records import Order, OrderStatus
from support.agent import words
from support.agent.embedded.matching import named_goods
from support.agent.embedded.resolution.descriptions import (
    BY_PRICE,
    described_orders,
    describes_an_order,
)
from support.agent.embedded.resolution.items import item_words, resolve_items
from support.agent.embedded.resolution.order_clues import find_clues
from support.agent.embedded.resolution.order_references import one_task_each
from support.agent.embedded.situation import ABOUT_MONEY
from support.agent.embedded.task_words import latest, narrow
from support.agent.order_history import read_numbers, read_older, read_recent
from support.agent.requests import Intent
from support.agent.turn import Option, Question, Turn
from support.agent.utterances import Utterance
from support.tools.reads import list_orders
from support.workflows import WORKFLOWS
from support.workflows.steps import order_option

NAMES_AN_ORDER = re.compile(words.pattern("orders.any_order"), re.I)
LISTED = re.compile(words.pattern("items.listed"), re.I)
STATED_STATUS = {
    OrderStatus.PAID: words.pattern("statuses.said_unshipped"),
    OrderStatus.DELIVERED: words.pattern("statuses.said_delivered"),
}


def resolve_order(turn: Turn, question: Question) -> None:
    """Settle the order and what was said of its items, or raise the question that is left."""
    task, focus = turn.task, turn.state.focus
    fits = _as_described(turn) or question.fits
    options, numbers = _read_options(turn)
    likely = [option for option in options if fits and fits(option.value)]
    if options:
        _follow_clues(turn, options)
    _require_clear_reference(turn, options, likely, numbers)
    _queue_other_orders(turn, likely, numbers)
    likeliest = _likeliest(turn, options, likely, numbers)

    def named(utterance: Utterance) -> Sequence[Option[Order]]:
        # In answer to the question, "the latest" is the latest of those that were offered.
        ranks = utterance.which_order in ("latest", "oldest") or BY_PRICE.search(utterance.text)
        among_offered = utterance.step == "order" and ranks
        return _named_orders(likely if among_offered and likely else options, utterance, numbers)

    is_likely = replace(question, fits=lambda order: any(order is each.value for each in likeliest))
    meant = narrow(task, "order", options, named)
    if not meant and options and describes_an_order(task.utterances[-1].text):
        _ask(turn, likely or options)  # none is as they say, so the only one that fits will not do
    turn.settle(is_likely, meant or options)
    order = next(each.value for each in options if each.key == turn.picked("order"))
    resolve_items(turn, order)
    # After a refund or a return, "when will it arrive?" is not about the first delivery.
    arranged = turn.state.last in ABOUT_MONEY and (order.refunds or order.returns)
    unnamed = order.number == focus and not latest(task, "order")
    if task.workflow == "order_status" and arranged and unnamed:
        task.workflow, task.order = "refund_status", order.number


def _likeliest(
    turn: Turn,
    options: Sequence[Option[Order]],
    fitting: Sequence[Option[Order]],
    numbers: OrderNumbers,
) -> Sequence[Option[Order]]:
    """Return the orders to prefer among those that the words leave open."""
    said, first = turn.task.utterances, turn.task.utterances[0]
    if any(each.order and len(numbers.match(each.order)) != 1 for each in said):
        return []  # after a reference that failed, only the customer narrows it down
    in_focus = [option for option in options if option.key == first.focus]
    points = any(_named_orders(options, each, numbers) or each.picks for each in said)
    if points and not fitting:
        return in_focus  # whose refusal they may be asking about
    if points or not in_focus or first.pressed or first.everything:
        return fitting
    if in_focus[0] in fitting:
        return in_focus
    # A bare "can I cancel?" must not slide to another order.
    return fitting if NAMES_AN_ORDER.search(first.text) else [*in_focus, *fitting]


def _as_described(turn: Turn) -> Callable[[Order], bool] | None:
    """Saying "it hasn't shipped" or "it says delivered" tells which order a look-up is about."""
    if WORKFLOWS[turn.task.workflow].topic != "order_status":
        return None
    for status, pattern in STATED_STATUS.items():
        if re.search(pattern, turn.task.utterances[0].text, re.I) and any(
            order.status is status for order in read_recent(turn)
        ):
            return lambda order: order.status is status
    return None


def _ask(turn: Turn, options: Sequence[Option[Order]]) -> NoReturn:
    turn.ask("order", _("Which order is this about?"), options)


def _read_options(turn: Turn) -> tuple[list[Option[Order]], OrderNumbers]:
    """The recent orders, and any older one that this task has to do with."""
    listing, first = turn.read(list_orders), turn.task.utterances[0]
    recent = sound_orders(listing)
    typed = latest(turn.task, "order") or first.earlier
    numbers = read_numbers(turn, listing) if typed else OrderNumbers()
    picked = [
        key
        for utterance in turn.task.utterances
        if utterance.step == "order"
        for key in utterance.picks
    ]
    if typed:
        turn.state.mentioned = typed  # until it has led to an order, even if the store refuses
    # The store has the last word on one that matches nothing: it may know more than it lists.
    is_new = turn.task.utterances[-1].order or turn.task.step in (None, "email", "code")
    wanted = numbers.match(typed) if typed else _implied_orders(turn, listing)
    if typed and not wanted and is_new:
        wanted = [typed]
    orders = [*recent, *read_older(turn, recent, [*picked, *wanted])]
    names = {name.number: name for name in [*map(OrderName.of, orders), *numbers.names]}
    numbers = OrderNumbers(names.values())
    return [order_option(order) for order in orders], numbers


def _implied_orders(turn: Turn, listing: Listing) -> list[str]:
    """The orders to read when no number was typed. Reading a withheld one hands it to staff."""
    focus, sound = turn.task.utterances[0].focus, sound_orders(listing)
    withheld = {each.number: each for each in listing if isinstance(each, WithheldOrder)}
    in_focus = [focus] if focus and focus not in withheld else []
    if not withheld or any(each.step == "order" and each.picks for each in turn.task.utterances):
        return in_focus
    said = " ".join(item_words(utterance) for utterance in turn.task.utterances)
    lines = [line for order in sound for line in order.lines]
    goods = [*lines, *(each for order in withheld.values() for each in order.goods)]
    groups = named_goods(goods, said)
    if groups:
        only_there = [g[0] for g in groups if not any(each is ln for each in g for ln in lines)]
        return [n for n, o in withheld.items() if any(g in o.goods for g in only_there)] or in_focus
    ends = {"latest": listing[0].number, "oldest": listing[-1].number}
    meant = ends.get(latest(turn.task, "which_order"), focus or ends["latest"])
    return [meant] if meant in withheld else in_focus


def _require_clear_reference(
    turn: Turn,
    options: Sequence[Option[Order]],
    likely: Sequence[Option[Order]],
    numbers: OrderNumbers,
) -> None:
    """A reference that means no order, or several, stands until the customer names another.

    So it never gives way to the only order that fits, or to the one that was last talked about.
    """
    first, answers = turn.task.utterances[0], list[Utterance]()
    for utterance in reversed(turn.task.utterances):
        if utterance.order:
            break
        pointed = utterance.which_order not in (None, "same") and utterance.step in (None, "order")
        if (
            pointed
            or (utterance.step == "order" and utterance.picks)
            or _holding(options, utterance)
            or len(described_orders(options, utterance)) == 1
        ):
            return
        answers.append(utterance)
    typed = utterance.order or first.earlier
    if typed is None:
        return
    matches = numbers.match(typed)
    meant = [option for option in options if option.key in matches]
    if len(matches) > 1 and answers:  # "the EU one"
        said = set(runs_of(answers[0].text)) - set(runs_of(typed))
        if len(told_apart := [o for o in meant if said & set(runs_of(o.key))]) == 1:
            answers[0].order, meant = told_apart[0].key, told_apart
    if len(meant) == 1:
        utterance.order = utterance.order or meant[0].key
        return
    turn.state.mentioned, turn.state.focus = typed, None
    if meant:
        lead = _("More than one of your orders matches %(order)s.") % {"order": typed}
    else:
        lead = order_not_found(typed).message
    if not options:
        raise order_not_found(typed)
    if turn.task.step != "order" or (turn.task.changed_this_turn and not answers):
        turn.say(lead)
        if not meant:
            turn.outcome.miss, turn.task.asked = lead, ""
            turn.offer(_("Talk to a person"), Intent.HUMAN)
    _ask(turn, meant or likely or options)


def _follow_clues(turn: Turn, options: Sequence[Option[Order]]) -> None:
    """A spare number or date picks the order that it describes. If it cannot, a write asks.

    Like a reference that failed, it stands until the customer points at an order.
    """
    writes = WORKFLOWS[turn.task.workflow].writes
    for utterance in reversed(turn.task.utterances):
        if utterance.order or (utterance.step == "order" and utterance.picks):
            return
        named = _named_orders(options, utterance, OrderNumbers())
        if not _holding(options, utterance) and utterance.which_order in (None, "same"):
            named = ()
        clues = find_clues(utterance, [option.value for option in options])
        if not clues:
            if named:
                return
            continue
        meant = [o for o in named or options if all(o.key in clue.orders for clue in clues)]
        if len(meant) == 1:
            utterance.order = meant[0].key
            return
        # In "the lamp that came on Monday", the lamp is enough.
        doubted = any(clue.orders or clue.is_ending for clue in clues)
        settled = len(named) == 1 or (utterance.step == "confirm" and latest(turn.task, "order"))
        if not writes or (settled and not doubted):
            return
        turn.state.focus = None
        _ask(turn, meant or (named if named[1:] else options))


def _queue_other_orders(
    turn: Turn, options: Sequence[Option[Order]], numbers: OrderNumbers
) -> None:
    """Items from several orders need a card each, so each order becomes a task of its own."""
    task, first, last = turn.task, turn.task.utterances[0], turn.task.utterances[-1]
    if last.step == "order" and last.everything and not _named_orders(options, last, numbers):
        offered = [option.key for option in _named_orders(options, first, numbers) or options]
        if len(offered) == 2:  # "both"
            task.utterances = [first]
            one_task_each(turn, task, first, offered)
    if len(task.utterances) > 1 or first.order or not LISTED.search(first.item):
        return
    holder = {id(line): option.key for option in options for line in option.value.lines}
    groups = named_goods([line for o in options for line in o.value.lines], first.item)
    holders = [{holder[id(line)] for line in group} for group in groups]
    held = list(dict.fromkeys(number for each in holders for number in each))
    # Something that was bought twice is a question, and not two requests.
    if len(held) > 1 and all(len(each) == 1 for each in holders):
        one_task_each(turn, task, first, held)


def _holding(options: Sequence[Option[Order]], utterance: Utterance) -> list[Option[Order]]:
    """The orders that hold what the message names."""
    if utterance.step not in (None, "order", "item", "confirm") and not utterance.which_order:
        return []
    said = f"{item_words(utterance)} {utterance.excepted}"
    groups = named_goods([line for o in options for line in o.value.lines], said)
    meant = [id(line) for group in groups for line in group]
    return [o for o in options if any(id(line) in meant for line in o.value.lines)]


def _named_orders(
    options: Sequence[Option[Order]], utterance: Utterance, numbers: OrderNumbers
) -> Sequence[Option[Order]]:
    if utterance.order:
        matches = numbers.match(utterance.order)
        return [option for option in options if option.key in matches]
    holding = _holding(options, utterance)
    if utterance.step in (None, "order", "confirm"):
        holding = described_orders(holding or options, utterance) or holding
    pool = holding or options
    match utterance.which_order:
        case "latest":
            return pool[:1]
        case "oldest":
            return pool[-1:]
        case "other" if utterance.step in (None, "order", "confirm"):
            return [option for option in pool if option.key != utterance.focus]
        case "same" if utterance.step is None:
            return [option for option in pool if option.key == utterance.focus] or holding
    return holding if utterance.step in (None, "order", "item", "confirm") else ()
