"""The steps that order workflows share. Each returns what is known, or asks."""

from collections.abc import Callable, Sequence

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from orders.errors import Refusal
from orders.labels import LABELS, status_in_words
from orders.order_list import sound_orders
from orders.prose import join_items
from orders.records import Line, Order, OrderStatus, Reason
from orders.rules.delivered import REFUND_GROUNDS, arrived_at
from orders.writes import Units
from support.agent.order_history import read_order
from support.agent.requests import Item
from support.agent.turn import MUST_ASK, Option, Question, Turn
from support.tools.declaration import Tools
from support.tools.reads import get_order, list_order_numbers, list_orders

ORDER_TOOLS: Tools = [list_orders, list_order_numbers, get_order]
EVERYTHING = "all"
MOST_LISTED = 8  # quantities


def is_unshipped(order: Order) -> bool:
    return order.status is OrderStatus.PAID


def has_arrived(order: Order) -> bool:
    return any(line.unclaimed and arrived_at(order, line) for line in _goods(order))


def _goods(order: Order) -> list[Line]:
    """Parcel insurance is not what anyone means by "my order", or by "all of it"."""
    return [line for line in order.lines if line.requires_shipping] or order.lines


def open_lines(order: Order) -> list[Line]:
    """Return the lines that can still be claimed. If there is none, any: the rule then says so."""
    return [line for line in _goods(order) if line.unclaimed] or _goods(order)[:1]


def pick_order(turn: Turn, fits: Callable[[Order], bool]) -> Order:
    """Return the task's order. `fits` says which are worth offering if it has none yet."""
    listing = turn.read(list_orders)
    recent, number = sound_orders(listing), turn.values.choices.get("order", turn.values.order)
    if not number:
        question = Question(
            "order",
            _("Which order is this about?"),
            [order_option(order) for order in recent],
            fits=fits,
            if_no_options=Refusal("NO_ORDERS", _("I can't see any orders on your account.")),
        )
        # The order that they mean may be one that was withheld.
        in_doubt = len(recent) < len(listing) and not turn.task.utterances
        if recent and (number == MUST_ASK or in_doubt):
            turn.ask(question.step, question.text, question.likely(question.options))
        raise question
    order = read_order(turn, number)
    turn.task.order, turn.task.summary["order"] = order.number, order_option(order).label
    turn.state.mentioned = None
    if order.number != turn.state.focus:
        turn.state.focus, turn.state.item = order.number, ""
    return order


def order_option(order: Order) -> Option[Order]:
    titles = list(dict.fromkeys(line.title for line in order.lines))
    items = join_items(titles[:2]) + ("…" if titles[2:] else "")
    placed = date_format(order.placed_at, pgettext("date format: month and day", "F j"))
    return Option(
        order.number, f"{order.number} · {items} · {placed} · {status_in_words(order)}", order
    )


def given_lines(turn: Turn, order: Order) -> list[Line]:
    """Return the lines that the customer has named, and ask nothing."""
    named = {item.line for item in turn.values.items}
    return [line for line in order.lines if line.id in named]


def pick_units(turn: Turn, order: Order, *, swapping: bool = False) -> list[tuple[Line, Units]]:
    lines = {line.id: line for line in order.lines}
    items = turn.values.items
    if not items or not all(item.line in lines for item in items):
        items = turn.values.items = _pick_items(turn, order, swapping=swapping)
    picked = [
        (line, Units(line=line.id, quantity=item.quantity or _pick_quantity(turn, line)))
        for item in items
        for line in [lines[item.line]]
    ]
    turn.state.products = [line.product for line, _units in picked]  # for "is there a large?"
    turn.task.summary["item"] = join_items(f"{u.quantity} × {line.label}" for line, u in picked)
    return picked


def _pick_items(turn: Turn, order: Order, *, swapping: bool) -> list[Item]:
    lines = open_lines(order)
    under_way = order.status is OrderStatus.SHIPPED
    if under_way and lines[1:] and not any(arrived_at(order, line) for line in lines):
        message = _("Order %(order)s hasn't been delivered yet. Once it has, you can return it.")
        raise Refusal("ORDER_NOT_DELIVERED", message % {"order": order.number}, status=order.status)
    question = _("Which item in order %(order)s?") % {"order": order.number}
    options = item_options(order, lines, with_all=not swapping)
    chosen = turn.choose("item", question, options, given=MUST_ASK if turn.values.items else None)
    all_of_them = len(chosen) > 1
    return [Item(line=ln.id, quantity=ln.unclaimed if all_of_them else None) for ln in chosen]


def item_options(
    order: Order, lines: Sequence[Line], *, with_all: bool
) -> list[Option[list[Line]]]:
    """Offer each line once, however many lines have the same goods."""
    distinct = {line.label: line for line in reversed(lines)}
    options = [
        Option(f"{order.number}:{line.id}", line.label, [line])
        for line in lines
        if distinct[line.label] is line
    ]
    if with_all and options[1:]:
        options.append(Option(f"{order.number}:{EVERYTHING}", _("All of them"), open_lines(order)))
    return options


def _pick_quantity(turn: Turn, line: Line) -> int:
    if line.unclaimed < 2:
        return 1
    step = f"quantity:{line.sku}"
    if (picked := turn.picked(step)) and picked.isdecimal():
        return int(picked)
    options = [Option(str(n), str(n), n) for n in range(1, min(line.unclaimed, MOST_LISTED) + 1)]
    question = _("How many of %(item)s? You have %(count)s.")
    raise Question(step, question % {"item": line.label, "count": line.unclaimed}, options)


def known_reason(turn: Turn) -> Reason | None:
    picked = turn.picked("reason")
    return Reason(picked) if picked in list(Reason) else turn.values.reason


def pick_reason(turn: Turn, reasons: Sequence[Reason] = tuple(Reason)) -> Reason:
    reason = known_reason(turn)
    if reason is None:
        options = [Option(each.value, str(LABELS[each]), each) for each in reasons]
        item = turn.task.summary.get("item")
        question = _("What's the reason? (%(item)s)") if item else _("What's the reason?")
        turn.ask("reason", question % {"item": item}, options)
    turn.task.summary["reason"] = str(LABELS[reason])
    return reason


def is_for_cancelling(turn: Turn, order: Order) -> bool:
    """Whether money can come back only by a cancellation. If so, tell the customer."""
    if not is_unshipped(order) or known_reason(turn) in REFUND_GROUNDS:
        return False
    if order.requires_shipping and order.paid > order.refunded and not order.is_emptied:
        turn.say(_("That order hasn't shipped, so the way to get your money back is to cancel it."))
    return True
