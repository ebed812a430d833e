from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.labels import LABELS, payment_in_words
from orders.money import write_money
from orders.prose import join_items, join_sentences
from orders.records import Order, Provider, Refund, Return, ReturnStatus
from orders.slips import slip_url
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.conversations.replies import Card, Link
from support.models import Action
from support.tools.reads import search_help
from support.workflows.cards import day
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS, pick_order
from support.workflows.usual_times import asks_when, quote_usual_time

WITH_THE_BANK = timedelta(days=14)


@Workflow(
    name="refund_status",
    topic="refund",
    label=gettext_lazy("Check on a refund"),
    about="Show how an order's refunds and returns are going, with any return slip",
    takes=["order"],
    tools=[*ORDER_TOOLS, search_help],
)
def refund_status(turn: Turn) -> None:
    order = pick_order(turn, lambda order: bool(order.refunds or order.returns))
    names = {"order": order.number}
    if not order.refunds and not order.returns and turn.card and turn.card.order == order.number:
        waits = _("Nothing happens until you confirm the card.")
        turn.say(
            join_sentences(waits, _("A bank can take several business days to show a refund."))
        )
        return
    if not order.refunds and not order.returns:
        nothing = _("There's no refund or return on order %(order)s.") % names
        ask = _("If you were expecting one, I can bring in a person to look into it.")
        turn.say(join_sentences(nothing, payment_in_words(order), ask))
        turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
        if order.paid or not order.payment_state:
            turn.offer(_("Ask for a refund"), "refund", order=order.number)
        return
    cards = [
        Card(
            kind="details",
            title=_("Return %(code)s") % {"code": goods.code},
            badge=str(LABELS[goods.status]),
            rows=[(_("Items"), join_items(goods.items))],
            link=Link(label=_("Print the return slip"), url=slip_url(goods.code))
            if goods.status is ReturnStatus.REQUESTED and _has_slip(order, goods)
            else None,
        )
        for goods in order.returns
    ]
    sentences = [_describe(order, refund) for refund in order.refunds]
    if any(goods.status is ReturnStatus.REQUESTED for goods in order.returns):
        sentences.append(_("We'll finish your return when the parcel reaches us."))
    if any(_is_with_the_bank(order, refund) for refund in order.refunds):
        sentences.append(_("A bank can take several business days to show a refund."))
    if order.as_of:
        sentences.append(_("That is as of %(date)s.") % {"date": day(order.as_of)})
    turn.say(
        join_sentences(*sentences)
        or _("Nothing has been refunded on order %(order)s yet.") % names,
        cards,
    )
    if asks_when(turn):
        quote_usual_time(turn, _("How long does a refund take?"))
    if any(refund.at is None and not refund.pending for refund in order.refunds):
        turn.offer(_("Talk to a person"), Intent.HUMAN)  # who can look up the day


def _is_with_the_bank(order: Order, refund: Refund) -> bool:
    may_be_recent = refund.at is None or timezone.now() - refund.at < WITH_THE_BANK
    cards = [each.label for each in order.payments if each.provider is not Provider.GIFT_CARD]
    return may_be_recent and not refund.pending and _method(order, refund) in cards


def _method(order: Order, refund: Refund) -> str:
    """An imported refund names none. If the order was paid in several ways, it is not known."""
    return refund.to or (order.payments[0].label if len(order.payments) == 1 else "")


def _has_slip(order: Order, goods: Return) -> bool:
    """Not one that was opened in the shop's own system."""
    return Action.objects.filter(order=order.number, receipt__return_code=goods.code).exists()


def _describe(order: Order, refund: Refund) -> str:
    if refund.pending:
        sentence = _("A refund of %(amount)s on order %(order)s is requested, but not paid yet.")
    elif refund.at:
        sentence = _("%(amount)s on order %(order)s was refunded to %(method)s on %(date)s.")
    elif _method(order, refund):
        sentence = _(
            "%(amount)s on order %(order)s has been refunded to %(method)s. "
            "I can't see on which day."
        )
    else:
        sentence = _("%(amount)s on order %(order)s has been refunded.")
    return sentence % {
        "amount": write_money(refund.amount, order.currency),
        "order": order.number,
        "method": _method(order, refund),
        "date": day(refund.at) if refund.at else "",
    }
