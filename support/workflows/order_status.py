from datetime import datetime

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.labels import emptied_in_words, payment_in_words
from orders.prose import join_sentences
from orders.records import Order, OrderStatus, RefundKind
from orders.rules.parcels import needs_tracing, under_way
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.tools.reads import search_help
from support.workflows.cards import day, order_card
from support.workflows.declaration import Workflow
from support.workflows.late_parcel import awaited_replacements, overdue_since
from support.workflows.parcel_news import parcel_news
from support.workflows.steps import ORDER_TOOLS, given_lines, is_unshipped, pick_order
from support.workflows.usual_times import asks_when, quote_usual_time


def is_open(order: Order) -> bool:
    return order.status in (OrderStatus.PAID, OrderStatus.SHIPPED) and not order.is_emptied


@Workflow(
    name="order_status",
    topic="order_status",
    label=gettext_lazy("Track an order"),
    about="Show an order's card: its state, items, tracking and dates",
    takes=["order"],
    tools=[*ORDER_TOOLS, search_help],
)
def order_status(turn: Turn) -> None:
    order = pick_order(turn, is_open)
    if len(named := given_lines(turn, order)) == 1:
        turn.state.item = named[0].sku
    # Only for a date that was really given, and where a delivery would have been reported.
    promised = order.promised_at or any(parcel.promised_at for parcel in order.parcels)
    followed = not order.as_of and all(parcel.followed for parcel in order.parcels)
    due = overdue_since(order) if promised and followed else None
    if _was_just_shown(turn, order) and not due and (news := _dates_and_tracking(order)):
        turn.say(news)
    else:
        turn.say(_describe(order, due), [order_card(order)])
    if asks_when(turn) and not promised and _waits_to_ship(order):
        _say_no_date(turn)
    if order.number in turn.state.traced:
        traced = _("I've asked our team to trace order %(order)s. They'll write to you here.")
        turn.say(traced % {"order": order.number})
    elif due:
        turn.offer(_("It's late: look into it"), "late_parcel", order=order.number, on_yes=True)
    elif any(map(needs_tracing, under_way(order))):
        turn.offer(_("Look into it"), "late_parcel", order=order.number, on_yes=True)


def _waits_to_ship(order: Order) -> bool:
    """An export cannot tell: the order may have left since."""
    return is_unshipped(order) and is_open(order) and order.requires_shipping and not order.as_of


def _say_no_date(turn: Turn) -> None:
    before = turn.state.finished
    if not (before and before.summary.get("undated") == turn.task.order):  # once is enough
        quote_usual_time(
            turn, _("How soon are orders dispatched?"), _("How long does standard delivery take?")
        )
    turn.task.summary["undated"] = turn.task.order
    turn.say(_("This order has no shipping or delivery date yet. Shall I bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)


def _was_just_shown(turn: Turn, order: Order) -> bool:
    """Whether this is a follow-up to the order's card, such as "when will it come?"."""
    last = turn.state.finished
    return (
        last is not None
        and (last.workflow, last.order) == ("order_status", order.number)
        and last.said != turn.task.said
        and bool(turn.task.utterances)  # Claude answers a follow-up in its own words
    )


def _dates_and_tracking(order: Order) -> str:
    """Empty unless the whole order is on one journey."""
    if not is_open(order) or order.parcels[1:] or parcel_news(order):
        return ""
    parcel = next(iter(order.parcels), None)
    promised = order.promise_for(parcel or order)
    tracking = f"{parcel.carrier} {parcel.tracking}".strip() if parcel and parcel.tracking else ""
    return join_sentences(
        _lead(order) % {"order": order.number},
        _("It's expected by %(date)s.") % {"date": day(promised)} if promised else "",
        _("The tracking number is %(tracking)s.") % {"tracking": tracking} if tracking else "",
    )


def _describe(order: Order, due: datetime | None) -> str:
    if order.is_emptied:
        return emptied_in_words(order)
    names, news = {"order": order.number, "date": day(due) if due else ""}, parcel_news(order)
    if due:
        lead = _("Order %(order)s should have reached you by %(date)s. I'm sorry.") % names
    else:
        lead = "" if news else _lead(order) % names
    return join_sentences(lead, news, payment_in_words(order))


def _lead(order: Order) -> str:
    requested = [refund.kind for refund in order.refunds if refund.pending]
    if is_open(order) and RefundKind.CANCELLATION in requested:
        return _("You have asked to cancel order %(order)s. Our team hasn't finished that yet.")
    if is_open(order) and not order.requires_shipping:
        return _("Nothing in order %(order)s needs shipping.")
    if order.as_of:
        # An export knows neither of a delivery nor of anything since it was made.
        return _("This is what I know about order %(order)s. It may have moved on since.")
    match order.status:
        case OrderStatus.PAID if order.payment_state or order.paid <= order.refunded:
            return _("Order %(order)s hasn't shipped yet.")
        case OrderStatus.PAID:
            return _("Order %(order)s is paid for and hasn't shipped yet.")
        case OrderStatus.SHIPPED if not all(parcel.followed for parcel in order.parcels):
            return _("Order %(order)s has shipped. The carrier doesn't tell us when it arrives.")
        case OrderStatus.SHIPPED if any(parcel.delivered_at for parcel in order.parcels):
            return _("Part of order %(order)s has been delivered, and the rest is still to come.")
        case OrderStatus.SHIPPED:
            return _("Order %(order)s has shipped and is on its way.")
        case OrderStatus.DELIVERED if not order.requires_shipping:
            return _("Order %(order)s has been fulfilled.")
        case OrderStatus.DELIVERED if awaited_replacements(order):
            return _("Part of order %(order)s has been delivered, and the rest is still to come.")
        case OrderStatus.DELIVERED:
            return _("Order %(order)s has been delivered.")
        case OrderStatus.CANCELLED:
            return _("Order %(order)s was cancelled.")
