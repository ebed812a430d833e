from datetime import datetime

from django.utils import timezone
from django.utils.functional import lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.labels import common_state, emptied_in_words
from orders.prose import join_sentences
from orders.records import Order, OrderStatus, Parcel, ParcelState, Reason
from orders.rules.parcels import ASSUMED_TRANSIT, needs_tracing, under_way
from orders.rules.unshipped import require_live
from support import signals
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.models import Conversation
from support.workflows.cards import day, order_card
from support.workflows.declaration import Workflow
from support.workflows.parcel_news import parcel_news
from support.workflows.steps import ORDER_TOOLS, given_lines, known_reason, pick_order


def awaited_replacements(order: Order) -> list[Parcel]:
    """These travel after the order itself was delivered."""
    return [
        parcel
        for parcel in order.parcels
        if not parcel.delivered_at
        and any(ln.inherited is not None for ln in order.lines_in(parcel))
    ]


def overdue_since(order: Order) -> datetime | None:
    today = timezone.localdate()
    return min(
        (each for each in _promises(order) if timezone.localdate(each) < today), default=None
    )


def _promises(order: Order) -> list[datetime]:
    if not order.requires_shipping or order.is_emptied:
        return []
    if order.status not in (OrderStatus.PAID, OrderStatus.SHIPPED):
        return [
            parcel.promised_at or parcel.shipped_at + ASSUMED_TRANSIT
            for parcel in awaited_replacements(order)
            if parcel.shipped_at
        ]
    journeys: list[Order | Parcel] = [
        parcel for parcel in order.parcels if parcel.state is not ParcelState.READY_FOR_PICKUP
    ]
    if order.lines_in(None):
        journeys.append(order)  # for what is in no parcel yet
    return [
        order.promise_for(journey) or (journey.shipped_at or order.placed_at) + ASSUMED_TRANSIT
        for journey in journeys
        if not journey.delivered_at
    ]


@Workflow(
    name="late_parcel",
    topic="order_status",
    label=gettext_lazy("Report a late or lost parcel"),
    about="Have staff trace a parcel that is overdue, or marked delivered but not received. "
    "It first asks whether the address is right",
    tools=ORDER_TOOLS,
    asks_staff=True,
)
def late_parcel(turn: Turn) -> str | None:
    order = pick_order(turn, lambda each: each.status is not OrderStatus.CANCELLED)
    require_live(order)
    if lead := _why_none_is_coming(order):
        turn.say(lead, [order_card(order)])
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return None
    some_items = 0 < len(given_lines(turn, order)) < len(order.lines)
    if (
        order.status is OrderStatus.DELIVERED
        and some_items
        and known_reason(turn) is Reason.MISSING
    ):
        return "refund"  # the parcel came, without one of its items
    names = {"order": order.number, "address": order.address or _("the address you gave")}
    if order.number in turn.state.traced:
        asked = _("Our team is already tracing order %(order)s, and will decide what happens next.")
        turn.say(asked % names)
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return None
    due = overdue_since(order)
    news, stuck = parcel_news(order), any(map(needs_tracing, under_way(order)))
    if due:
        finding = _("Order %(order)s should have reached you by %(date)s. I'm sorry.")
    elif stuck or common_state(order) is ParcelState.PICKED_UP:
        finding = ""
    elif order.status is OrderStatus.DELIVERED and not awaited_replacements(order):
        finding = _("The carrier says that order %(order)s was delivered.")
    else:
        lead = join_sentences(news, _("Order %(order)s isn't overdue yet.") % names)
        turn.say(lead, [order_card(order)])
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        return None
    finding = join_sentences(finding % {**names, "date": day(due) if due else ""}, news)
    step = f"destination:{order.number}"
    answer = turn.picked(step)
    if answer not in ("right", "wrong"):
        if turn.task.step != step:
            turn.say(finding, [order_card(order)])
        turn.offer_pick(_("Yes, that's right"), step, "right", on_yes=True)
        turn.offer_pick(_("No"), step, "wrong")
        turn.ask(step, _("It was addressed to %(address)s. Is that right?") % names)
    details = lazy(_tell_staff, str)(order, due, address_is_right=answer == "right")

    def open_task(conversation: Conversation) -> None:
        signals.ask_staff(
            conversation,
            kind="find_parcel",
            order=order.number,
            details=details,
            key=f"parcel:{order.number}",
        )

    turn.do(open_task)
    turn.state.traced.append(order.number)
    turn.say(_("I've asked our team to trace order %(order)s. They'll write to you here.") % names)
    return None


def _why_none_is_coming(order: Order) -> str:
    if order.is_emptied:
        return emptied_in_words(order)
    if not order.requires_shipping:
        return _("Nothing in order %(order)s needs shipping.") % {"order": order.number}
    return parcel_news(order) if common_state(order) is ParcelState.READY_FOR_PICKUP else ""


def _tell_staff(order: Order, due: datetime | None, *, address_is_right: bool) -> str:
    if due:
        finding = _("Order %(order)s was due by %(date)s, and has not arrived.")
    elif under_way(order):
        finding = _("Order %(order)s has not arrived.")
    else:
        finding = _("Order %(order)s is marked as delivered, but they have not received it.")
    if address_is_right:
        address = _("They confirm the address: %(address)s")
    else:
        address = _("They say that the address is wrong: %(address)s")
    names = {
        "order": order.number,
        "date": day(due) if due else "",
        "address": order.address or "?",
    }
    return f"{join_sentences(finding % names, parcel_news(order))}\n{address % names}"
