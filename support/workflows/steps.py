"""The steps that order workflows share. Each returns what is known, or asks."""

import re
from collections.abc import Callable, Sequence

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from orders.errors import Refusal, order_not_found
from orders.labels import LABELS, status_in_words
from orders.order_list import Listing, WithheldOrder, sound_orders
from orders.order_numbers import OrderName, OrderNumbers, runs_of
from orders.prose import join_items
from orders.records import Line, Order, OrderStatus, Reason
from orders.rules.delivered import REFUND_GROUNDS, arrived_at
from orders.writes import Units
from support.agent.commands import Intent
from support.agent.state import Heard, Task
from support.agent.turn import Option, Switch, Turn
from support.tools.declaration import Tools
from support.tools.reads import get_order, list_order_numbers, list_orders
from support.workflows.declaration import WORKFLOWS
from support.workflows.matching import is_plural, named_goods
from support.workflows.order_clues import find_clues
from support.workflows.order_numbers import read_numbers, read_older, read_recent

ORDER_TOOLS: Tools = [list_orders, list_order_numbers, get_order]
EVERYTHING = "all"
# These name an item only in passing, if the rest names one too: "I love the lamp, but the mug broke".
IN_PASSING = re.compile(
    r"\b(?:ordered|bought|purchased|received|got)\b[^.;]{1,60}? and [^.;]{1,60}?"
    r"(?=[.;,]| (?:and|but) (?:\w+ ){0,3}(?:the|one)\b)"
    r"|(?:\bi (?:really )?(?:love|like)|(?:'m|\bam) happy with|\b(?:came|arrived) with) "
    r"(?:the|my) [\w -]{1,30}?(?=[.;,!]|$| (?:but|is|was|are|were)\b)"
    r"|\b(?:the|my) [\w -]{1,30} (?:arrived|came) (?:today|yesterday|on time|safely)(?=[.;,!]| but)",
    re.I,
)
NAMES_AN_ORDER = re.compile(r"order|purchase|something|\bone\b|单|东西", re.I)
LISTED = re.compile(r"\b(?:the|my) (?:\w+ ){1,3}(?:and|&) (?:the|my) |[和跟]", re.I)
STATED_STATUS = {
    OrderStatus.PAID: r"(?:n'?t|not|never)(?: \w+){0,3} (?:shipped|dispatched)|[没不未]有?发货",
    OrderStatus.DELIVERED: r"(?:says?|said|show\w*|marked)(?: (?!not)[\w']+){0,3} delivered|显示.{0,3}签收",
}


def is_unshipped(order: Order) -> bool:
    return order.status is OrderStatus.PAID


def has_arrived(order: Order) -> bool:
    return any(line.unclaimed and arrived_at(order, line) for line in _goods(order))


def _goods(order: Order) -> list[Line]:
    """Parcel insurance is not what anyone means by "my order", or by "all of it"."""
    return [line for line in order.lines if line.requires_shipping] or order.lines


def as_described(turn: Turn, otherwise: Callable[[Order], bool]) -> Callable[[Order], bool]:
    """Saying "it hasn't shipped" or "it says delivered" tells which orders can be meant."""
    for status, words in STATED_STATUS.items():
        if re.search(words, turn.task.heard[0].text, re.I) and any(
            order.status is status for order in read_recent(turn)
        ):
            return lambda order: order.status is status
    return otherwise


def pick_order(turn: Turn, fits: Callable[[Order], bool]) -> Order:
    """`fits` says which orders are worth offering. One that the customer names is always taken."""
    options, numbers = _read_options(turn)
    likely = [option for option in options if fits(option.value)]
    if options:
        _follow_clues(turn, options)
    _require_clear_reference(turn, options, likely, numbers)
    if not options:
        raise Refusal("NO_ORDERS", _("I can't see any orders on your account."))
    _queue_other_orders(turn, likely, numbers)
    first, offered = turn.task.heard[0], likely
    said_nothing = not any(
        _named_orders(options, heard, numbers) or heard.picks for heard in turn.task.heard
    )
    in_focus = [option for option in options if option.key == first.focus]
    if said_nothing and in_focus and not first.pressed and not first.everything:
        if in_focus[0] in likely:
            likely = in_focus
        elif not NAMES_AN_ORDER.search(first.text):
            likely = [*in_focus, *likely]  # a bare "can I cancel?" must not slide to another order
    if any(heard.order and len(numbers.match(heard.order)) != 1 for heard in turn.task.heard):
        likely = []  # after a reference that failed, only the customer narrows it down

    def named(heard: Heard) -> Sequence[Option[Order]]:
        # In answer to the question, "the latest" is the latest of those that were offered.
        among_offered = heard.step == "order" and heard.which_order in ("latest", "oldest")
        return _named_orders(offered if among_offered and offered else options, heard, numbers)

    order = turn.choose("order", _which_order(), options, named=named, likely=likely)
    turn.state.mentioned, turn.task.order = None, order.number
    if order.number != turn.state.focus:
        turn.state.focus, turn.state.item = order.number, ""
    return order


def _which_order() -> str:
    return _("Which order is this about?")


def _read_options(turn: Turn) -> tuple[list[Option[Order]], OrderNumbers]:
    """The recent orders, and any older one that this task has to do with."""
    listing, first = turn.read(list_orders), turn.task.heard[0]
    recent = sound_orders(listing)
    typed = turn.latest("order") or first.earlier
    numbers = read_numbers(turn, listing) if typed else OrderNumbers()
    picked = [key for heard in turn.task.heard if heard.step == "order" for key in heard.picks]
    if typed:
        turn.state.mentioned = typed  # until it has led to an order, even if the store refuses
    # The store has the last word on one that matches nothing: it may know more than it lists.
    is_new = turn.task.heard[-1].order or turn.task.step in (None, "email", "code")
    wanted = numbers.match(typed) if typed else _implied_orders(turn, listing)
    if typed and not wanted and is_new:
        wanted = [typed]
    orders = [*recent, *read_older(turn, recent, [*picked, *wanted])]
    names = {name.number: name for name in [*map(OrderName.of, orders), *numbers.names]}
    numbers = OrderNumbers(names.values())
    return [Option(order.number, _order_label(order), order) for order in orders], numbers


def _implied_orders(turn: Turn, listing: Listing) -> list[str]:
    """The orders to read when no number was typed. Reading a withheld one hands it to staff."""
    focus, sound = turn.task.heard[0].focus, sound_orders(listing)
    withheld = {each.number: each for each in listing if isinstance(each, WithheldOrder)}
    in_focus = [focus] if focus and focus not in withheld else []
    if not withheld or turn.picked("order"):
        return in_focus
    said = " ".join(item_words(heard) for heard in turn.task.heard)
    lines = [line for order in sound for line in order.lines]
    goods = [*lines, *(each for order in withheld.values() for each in order.goods)]
    groups = named_goods(goods, said)
    if groups:
        only_there = [g[0] for g in groups if not any(each is ln for each in g for ln in lines)]
        return [n for n, o in withheld.items() if any(g in o.goods for g in only_there)] or in_focus
    ends = {"latest": listing[0].number, "oldest": listing[-1].number}
    meant = ends.get(turn.latest("which_order"), focus or ends["latest"])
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
    first, answers = turn.task.heard[0], list[Heard]()
    for heard in reversed(turn.task.heard):
        if heard.order:
            break
        pointed = heard.which_order not in (None, "same") and heard.step in (None, "order")
        if pointed or (heard.step == "order" and heard.picks) or _holding(options, heard):
            return
        answers.append(heard)
    typed = heard.order or first.earlier
    if typed is None:
        return
    matches = numbers.match(typed)
    meant = [option for option in options if option.key in matches]
    if len(matches) > 1 and answers:  # "the EU one"
        said = set(runs_of(answers[0].text)) - set(runs_of(typed))
        if len(told_apart := [o for o in meant if said & set(runs_of(o.key))]) == 1:
            answers[0].order, meant = told_apart[0].key, told_apart
    if len(meant) == 1:
        heard.order = heard.order or meant[0].key
        return
    turn.state.mentioned, turn.state.focus = typed, None
    if meant:
        lead = _("More than one of your orders matches %(order)s.") % {"order": typed}
    else:
        lead = order_not_found(typed).message
    if not options:
        raise order_not_found(typed)
    if turn.task.step != "order" or (turn.task.stirred and not answers):
        turn.say(lead)
        if not meant:
            turn.miss, turn.task.asked = lead, ""
            turn.offer(_("Talk to a person"), Intent.HUMAN)
    turn.ask("order", _which_order(), meant or likely or options)


def _follow_clues(turn: Turn, options: Sequence[Option[Order]]) -> None:
    """A spare number or date picks the order that it describes. If it cannot, a write asks.

    Like a reference that failed, it stands until the customer points at an order.
    """
    writes = WORKFLOWS[turn.task.workflow].writes
    for heard in reversed(turn.task.heard):
        if heard.order or (heard.step == "order" and heard.picks):
            return
        named = _named_orders(options, heard, OrderNumbers())
        if not _holding(options, heard) and heard.which_order in (None, "same"):
            named = ()
        clues = find_clues(heard, [option.value for option in options])
        if not clues:
            if named:
                return
            continue
        meant = [o for o in named or options if all(o.key in clue.orders for clue in clues)]
        if len(meant) == 1:
            heard.order = meant[0].key
            return
        # In "the lamp that came on Monday", the lamp is enough.
        doubted = any(clue.orders or clue.is_ending for clue in clues)
        settled = len(named) == 1 or (heard.step == "confirm" and turn.latest("order"))
        if not writes or (settled and not doubted):
            return
        turn.state.focus = None
        turn.ask("order", _which_order(), meant or (named if named[1:] else options))


def _queue_other_orders(
    turn: Turn, options: Sequence[Option[Order]], numbers: OrderNumbers
) -> None:
    """Items from several orders need a card each, so each order becomes a task of its own."""
    task, heard, last = turn.task, turn.task.heard[0], turn.task.heard[-1]
    if last.step == "order" and last.everything and not _named_orders(options, last, numbers):
        offered = [option.key for option in _named_orders(options, heard, numbers) or options]
        if len(offered) == 2:  # "both"
            _one_task_each(turn, offered)
    if len(task.heard) > 1 or task.heard[0].order or not LISTED.search(heard.item):
        return
    holder = {id(line): option.key for option in options for line in option.value.lines}
    groups = named_goods([line for o in options for line in o.value.lines], heard.item)
    holders = [{holder[id(line)] for line in group} for group in groups]
    held = list(dict.fromkeys(number for each in holders for number in each))
    # Something that was bought twice is a question, and not two requests.
    if len(held) > 1 and all(len(each) == 1 for each in holders):
        _one_task_each(turn, held)


def _one_task_each(turn: Turn, numbers: Sequence[str]) -> None:
    task, heard = turn.task, turn.task.heard[0]
    task.heard, *later = ([heard.model_copy(update={"order": n})] for n in numbers)
    turn.state.tasks[1:1] = [Task(workflow=task.workflow, heard=each) for each in later]


def item_words(heard: Heard) -> str:
    """What is wanted can name the item too: "can I get the shirt in large, and the mug in sand"."""
    titles = re.findall(
        r"\b(?:the|my|and) ((?:\w+ ){1,3}?)(?:in|to|for|(?:one |a )?size)\b", heard.wanted, re.I
    )
    return " ".join([heard.item, *titles])


def _holding(options: Sequence[Option[Order]], heard: Heard) -> list[Option[Order]]:
    """The orders that hold what the message names."""
    if heard.step not in (None, "order", "item", "confirm") and not heard.which_order:
        return []
    groups = named_goods([line for o in options for line in o.value.lines], item_words(heard))
    meant = [id(line) for group in groups for line in group]
    return [o for o in options if any(id(line) in meant for line in o.value.lines)]


def _named_orders(
    options: Sequence[Option[Order]], heard: Heard, numbers: OrderNumbers
) -> Sequence[Option[Order]]:
    if heard.order:
        matches = numbers.match(heard.order)
        return [option for option in options if option.key in matches]
    holding = _holding(options, heard)
    pool = holding or options
    match heard.which_order:
        case "latest":
            return pool[:1]
        case "oldest":
            return pool[-1:]
        case "other" if heard.step in (None, "order", "confirm"):
            return [option for option in pool if option.key != heard.focus]
        case "same" if heard.step is None:
            return [option for option in pool if option.key == heard.focus] or holding
    return holding if heard.step in (None, "order", "item", "confirm") else ()


def _order_label(order: Order) -> str:
    titles = list(dict.fromkeys(line.title for line in order.lines))
    items = join_items(titles[:2]) + ("…" if titles[2:] else "")
    placed = date_format(order.placed_at, pgettext("date format: month and day", "F j"))
    return f"{order.number} · {items} · {placed} · {status_in_words(order)}"


def named_lines(turn: Turn, order: Order, *, swapping: bool = False) -> list[list[Line]]:
    """The lines that the customer has named, as groups. A group of several is still ambiguous."""
    chosen: list[list[Line]] = []
    for heard in turn.task.heard:
        if heard.step == "item" and heard.picks:
            keys = (f"{order.number}:{line.id}" for line in order.lines)
            pressed = [
                line for key, line in zip(keys, order.lines, strict=True) if key in heard.picks
            ]
            everything = f"{order.number}:{EVERYTHING}" in heard.picks
            groups = [[line] for line in (_open_lines(order) if everything else pressed)]
        elif heard.step in (None, "order", "item", "confirm"):
            # While a swap is being confirmed, "the blue one" is the variant that they want.
            by_option = heard.step == "item" or not swapping
            said = item_words(heard)
            if named_goods(order.lines, rest := IN_PASSING.sub("", said)):
                said = rest
            groups = named_goods(order.lines, said, by_option=by_option)
            if heard.everything:
                groups = [[line] for line in [ln for g in groups for ln in g] or _open_lines(order)]
        else:
            continue
        if not groups:
            continue
        named = [line for group in groups for line in group]
        settled = [group for group in chosen if len(group) == 1 and group[0] not in named]
        clarifies = heard.step == "item" and len(settled) < len(chosen)
        chosen = [*settled, *groups] if heard.additional or clarifies else groups
    return [[line for line in group if line.unclaimed] or group[:1] for group in chosen]


def pick_units(turn: Turn, order: Order, *, swapping: bool = False) -> list[tuple[Line, Units]]:
    groups = named_lines(turn, order, swapping=swapping) or [_in_focus(turn, order)]
    lines = []
    for group in groups:
        if len({line.label for line in group}) > 1:
            options = [Option(f"{order.number}:{line.id}", line.label, line) for line in group]
            if not swapping:
                options.append(Option(f"{order.number}:{EVERYTHING}", _("All of them"), group[0]))
            turn.ask("item", _("Which item in order %(order)s?") % {"order": order.number}, options)
        lines.append(group[0])
    picked = [(line, Units(line=line.id, quantity=_quantity(turn, line, lines))) for line in lines]
    turn.state.products = [line.product for line in lines]  # for "is there a large?"
    turn.task.values["item"] = join_items(f"{u.quantity} × {line.label}" for line, u in picked)
    return picked


def _in_focus(turn: Turn, order: Order) -> list[Line]:
    """After "has my sweater shipped?", "can I change the size?" is about the sweater."""
    lines = _open_lines(order)
    return [line for line in lines if line.sku == turn.state.item] or lines


def _open_lines(order: Order) -> list[Line]:
    """If every line is taken, any will do: the rule then says so."""
    return [line for line in _goods(order) if line.unclaimed] or _goods(order)[:1]


def _quantity(turn: Turn, line: Line, lines: Sequence[Line]) -> int:
    step = f"quantity:{line.sku}"
    quantity = None
    for heard in turn.task.heard:
        named = named_goods(lines, heard.item, by_option=True)
        about_it = heard.step == step or len(lines) == 1 or named == [[line]]
        if heard.step == step and heard.picks:
            quantity = int(heard.picks[0])
        elif heard.quantity and about_it and heard.intent != Intent.OTHER:
            quantity = heard.quantity
        elif heard.everything or any(pick.endswith(EVERYTHING) for pick in heard.picks):
            quantity = line.unclaimed
        elif quantity is None and [line] in named and not is_plural(line.title, heard.item):
            quantity = 1
    if quantity is None and line.unclaimed > 1:
        options = [Option(str(n), str(n), n) for n in range(1, min(line.unclaimed, 8) + 1)]
        question = _("How many of %(item)s? You have %(count)s.")
        turn.ask(step, question % {"item": line.label, "count": line.unclaimed}, options)
    return quantity or 1


def known_reason(turn: Turn) -> Reason | None:
    for heard in reversed(turn.task.heard):
        if heard.step == "reason" and heard.picks:
            return Reason(heard.picks[0])
        if heard.reason:
            return heard.reason
    return None


def cancel_if_unshipped(turn: Turn, order: Order) -> None:
    if is_unshipped(order) and known_reason(turn) not in REFUND_GROUNDS:
        if order.requires_shipping and order.paid > order.refunded and not order.is_emptied:
            turn.say(
                _("That order hasn't shipped, so the way to get your money back is to cancel it.")
            )
        raise Switch("cancel")


def pick_reason(turn: Turn, reasons: Sequence[Reason] = tuple(Reason)) -> Reason:
    reason = known_reason(turn)
    if reason is None:
        options = [Option(each.value, str(LABELS[each]), each) for each in reasons]
        item = turn.task.values.get("item")
        question = _("What's the reason? (%(item)s)") if item else _("What's the reason?")
        turn.ask("reason", question % {"item": item}, options)
    turn.task.values["reason"] = str(LABELS[reason])
    return reason
