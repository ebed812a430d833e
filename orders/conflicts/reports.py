"""Records a conflict, puts it into words, and keeps money still until it is answered."""

from decimal import Decimal

from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.conflicts.models import QUESTIONS, Conflict
from orders.errors import Refusal
from orders.models import Order, PaymentMethod, Shop
from orders.money import ZERO, write_money
from orders.writes import Quote

conflict_raised = Signal()  # sent inside the transaction, with the `conflict`
conflict_withdrawn = Signal()  # likewise

Kind = Conflict.Kind
SENTENCES = {
    Kind.SECOND_REFUND: gettext_lazy(
        "Your system says that {reported} of order {order} has been refunded. {amount} of that "
        "could be what was refunded here. Did your system refund it as well?"
    ),
    Kind.REFUNDED_TOO_MUCH: gettext_lazy(
        "Your system's refunds and those made here come to {amount} more than was paid for "
        "order {order}. Check whether the customer has been paid twice."
    ),
    Kind.REFUND_LOWERED: gettext_lazy(
        "Your system now says that {reported} of order {order} has been refunded, which is "
        "{amount} less than before. The higher figure stays. If a refund failed, pay it there."
    ),
    Kind.SHIPPED_AFTER_CANCELLING: gettext_lazy(
        "Your system says that order {order} has shipped, but it is cancelled here, and "
        "{amount} has been refunded. Stop the parcel, or get the goods or the money back."
    ),
    Kind.CANCELLED_AFTER_SHIPPING: gettext_lazy(
        "Your system has cancelled order {order}, which has already shipped. Cancel it here too? "
        "That moves no money, and ends refunds and new returns on it."
    ),
    Kind.STATUS_REVERSED: gettext_lazy(
        "Your system has put order {order} back to an earlier status. It keeps its status here. "
        "Make sure that nothing is shipped or refunded again."
    ),
    Kind.OTHER_CONTENTS: gettext_lazy(
        "Your system has other items or amounts for order {order} than it has here, where it "
        "was refunded or changed. Check what was shipped and paid. Is your system right? "
        "If so, further changes to this order become tasks for you to do there."
    ),
    Kind.OTHER_ADDRESS: gettext_lazy(
        "Your system has another address for order {order} than the one that the customer chose "
        "in the chat. Check where the parcel is going."
    ),
    Kind.UNCLEAR_BALANCE: gettext_lazy(
        "Your system gives {reported} for “{card}”, and does not say whether that counts what "
        "was spent or credited here. If not, it may have been spent twice. Its balance here is "
        "{balance}. Should it be {other}?"
    ),
    Kind.EARLIER_BALANCE: gettext_lazy(
        "Your system gives {reported} for “{card}” again, as an old file would. Its balance here "
        "is {balance}. Has it been topped up, so that it should be {other}?"
    ),
    Kind.OVERSPENT: gettext_lazy(
        "“{card}” has been spent both in your shop and here, by {amount} more than was on it. "
        "Collect that, or stop one of the orders."
    ),
}


def raise_conflict(
    kind: Conflict.Kind, about: Order | PaymentMethod, fact: object, **figures: Decimal
) -> None:
    """The caller holds the customer's lock, and has saved the order or the card."""
    subject = {"order" if isinstance(about, Order) else "card": about}
    defaults = {"customer_id": about.customer_id, **figures}
    conflict, new = Conflict.objects.get_or_create(
        kind=kind, fact=str(fact), **subject, defaults=defaults
    )
    if new:
        conflict_raised.send(Conflict, conflict=conflict)


def withdraw_conflicts(conflicts: QuerySet[Conflict]) -> None:
    """Forget what a later report has overtaken, so that the same thing can be raised afresh."""
    for conflict in conflicts:
        if conflict.open:
            conflict_withdrawn.send(Conflict, conflict=conflict)
        conflict.delete()


def describe_conflict(conflict: Conflict) -> str:
    order, card = conflict.order, conflict.card
    currency = order.currency if order else Shop.load().currency
    balance = (card and card.balance) or ZERO
    amounts = {
        "reported": conflict.reported,
        "amount": conflict.amount,
        "balance": balance,
        "other": balance + conflict.amount,
    }
    written = {name: write_money(amount, currency) for name, amount in amounts.items()}
    return str(SENTENCES[Kind(conflict.kind)]).format(order=order, card=card, **written)


def require_answered(customer: str, quote: Quote) -> None:
    """Refuse to move money or goods that an open question may have accounted for."""
    charges = {each.method: each.amount for each in quote.charges if each.method}
    if not (charges or (quote.order and (quote.items or quote.refunds))):
        return
    about = Q(order=quote.order) | Q(card__reference__in=charges)
    for doubt in Conflict.objects.filter(about, customer=customer, open=True, kind__in=QUESTIONS):
        if (card := doubt.card) is None:
            message = _("Our team has to sort out a payment for order %(order)s first.")
            raise Refusal("PAYMENT_UNSETTLED", message % {"order": quote.order})
        if charges[card.reference] > (card.balance or ZERO) + doubt.amount:
            message = _("Our team has to check the balance of %(method)s first.")
            raise Refusal("PAYMENT_UNSETTLED", message % {"method": card.label})
