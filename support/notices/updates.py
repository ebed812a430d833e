"""Tells a customer about something that happened to their account or their return."""

from typing import Any

from django.dispatch import receiver
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail.events import SYSTEM
from orders.models import Return, Transfer
from orders.money import ZERO, write_money
from orders.payments.refusals import SETUP_FAULTS, explain
from orders.payments.transfers import MAYBE_PAID, transfer_failed
from orders.port import refund_bounced
from orders.prose import join_sentences
from orders.stores.builtin.returns import return_cancelled, return_received
from orders.writes import Quote, Receipt
from support import signals
from support.channels.email.outbox import queue_mail
from support.conversations.changes import add_message, changing
from support.models import Action, Conversation, Status
from support.tools.cards import draw_card, money_sentences

PAY_FOR_RETURN = gettext_lazy("Return {code} has been received. Pay back {amount}.")
REFUND_FAILED = gettext_lazy(
    "Your refund of %(amount)s for order %(order)s hasn't gone through. Our team is on it."
)


def tell_of_account_change(conversation: Conversation, action: Action) -> None:
    """If someone else got into the account, this is how its owner finds out."""
    if action.tool != "update_account":
        return
    context = conversation.context
    queue_mail(context.email, "account_changed", changes=draw_card(action).rows)
    context.name = action.arguments["name"] or context.name
    context.address = action.arguments["address"] or context.address
    context.save()


@receiver(return_received)
def tell_of_return(goods: Return, quote: Quote, pending: bool, **_rest: Any) -> None:
    if (action := _opener_of(goods)) is None:
        return
    with changing(action.conversation_id) as conversation:
        sentences = [_("We've received your return %(code)s.") % {"code": goods.code}]
        if goods.exchange:
            sentences.append(_("Your replacement is being prepared."))
        money = money_sentences(quote, Receipt(pending=pending), goods.code)
        text = join_sentences(*sentences, *money)
        add_message(conversation, SYSTEM, text, private=True)
        if owed := [refund.amount for refund in quote.refunds if refund.by_staff]:
            amount = write_money(sum(owed, ZERO), quote.currency)
            signals.ask_staff(
                conversation,
                kind="pay_refund",
                order=goods.order_id,
                details=format_lazy(PAY_FOR_RETURN, code=goods.code, amount=amount),
                key=goods.code,
            )


@receiver(return_cancelled)
def tell_of_cancelled_return(goods: Return, **_rest: Any) -> None:
    if action := _opener_of(goods):
        with changing(action.conversation_id) as conversation:
            text = _("Return %(code)s has been cancelled, so please don't send it.")
            add_message(conversation, SYSTEM, text % {"code": goods.code}, private=True)


def _opener_of(goods: Return) -> Action | None:
    """None if it was opened through the store itself, and not in a conversation here."""
    return Action.objects.filter(order=goods.order_id, receipt__return_code=goods.code).first()


@receiver(transfer_failed)
def tell_of_failed_transfer(transfer: Transfer, reason: str, **_rest: Any) -> None:
    order = transfer.payment.order
    caused_it = (
        action
        for action in Action.objects.filter(
            order__in=[order.number, ""], customer=order.customer_id
        )
        if transfer.write in (str(action.id), (action.receipt or {}).get("return_code"))
    )
    action = next(caused_it, None)
    if action is None:
        return  # asked of the store itself, whose receipt goes on saying that it is pending
    names = {"amount": write_money(transfer.amount, order.currency), "order": order.number}
    if transfer.refund is None:
        details = "Stripe did not capture %(amount)s for order %(order)s. Check it before shipping."
    elif transfer.state == Transfer.State.LOST:
        details = (
            "Stripe never said whether %(amount)s has been refunded. Check there before paying it."
        )
    elif reason in MAYBE_PAID:
        details = (
            "%(amount)s was not refunded, because Stripe shows another refund or a dispute. "
            "Check there, and pay only what is still owed."
        )
    elif reason in SETUP_FAULTS:
        details = (
            "%(amount)s was not refunded, and will not be sent again from here. "
            "Check in Stripe that it is still owed, and pay it by hand."
        )
    else:
        details = "Stripe could not refund %(amount)s. Pay it another way."
    why = f" {explain(reason)}" if reason else ""
    with changing(action.conversation_id) as conversation:
        if transfer.refund:
            text = str(REFUND_FAILED)
        else:
            text = _(
                "Your payment of %(amount)s for order %(order)s hasn't gone through. Our team is on it."
            )
        add_message(conversation, SYSTEM, text % names, private=True)
        signals.ask_staff(
            conversation,
            kind="pay_refund" if transfer.refund else "collect_payment",
            order=order.number,
            details=f"{details % names}{why} Its key is {transfer.key}.",
            action=action if transfer.write == str(action.id) else None,
            key=transfer.write,
        )


@receiver(refund_bounced)
def tell_of_bounced_refund(key: str, order: str, **_rest: Any) -> None:
    for action in Action.objects.filter(order=order, status=Status.DONE):
        if str(action.id) == key:
            with changing(action.conversation_id) as conversation:
                tell_of_failed_refund(conversation, action)


def tell_of_failed_refund(conversation: Conversation, action: Action) -> None:
    """A remote store had a refund under way, and now leaves it to staff."""
    action.receipt = Receipt(order=action.order, by_staff=True).model_dump(exclude_defaults=True)
    action.save(update_fields=["receipt"])
    quote = action.quoted
    names = {"amount": write_money(quote.refunded, quote.currency), "order": action.order}
    add_message(conversation, SYSTEM, REFUND_FAILED % names, private=True)
    details = (
        "The store could not refund all of %(amount)s. See there what was paid, and pay the rest."
    )
    signals.ask_staff(
        conversation,
        kind="pay_refund",
        order=action.order,
        details=details % names,
        action=action,
        key=str(action.id),
    )
