"""Approves, rejects and settles actions for staff. Every function needs the conversation locked."""

from dataclasses import dataclass
from decimal import Decimal
from typing import cast

from django.utils.functional import lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail.events import SYSTEM, Actor
from orders.errors import Category, Refusal
from orders.money import write_money
from orders.prose import join_sentences
from orders.writes import Receipt
from support.conversations.changes import add_message
from support.conversations.handoff import take_over
from support.models import Action, Author, Conversation, Status
from support.tools import actions
from support.tools.cards import describe
from support.tools.gate import Plan
from support.tools.runner import finish

WAIVABLE = "RETURN_WINDOW_EXPIRED"
# Lazy, because under the lock the active language is the customer's.
CUSTOMER_WROTE = gettext_lazy(
    "The customer has written since you last looked. Please read that first."
)


@dataclass(frozen=True)
class Approver:
    actor: Actor
    limit: Decimal
    may_waive: bool

    def require_within_limit(self, amount: Decimal, currency: str) -> None:
        if amount > self.limit:
            message = lazy(self._name_limit, str)(currency)
            raise Refusal("APPROVAL_LIMIT", message, Category.PERMISSION, limit=self.limit)

    def _name_limit(self, currency: str) -> str:
        message = _("You can approve up to %(limit)s. This needs a supervisor.")
        return message % {"limit": write_money(self.limit, currency)}


def require_seen(conversation: Conversation, seen: int) -> None:
    if conversation.messages.filter(author=Author.CUSTOMER, seq__gt=seen).exists():
        raise Refusal("CUSTOMER_WROTE", cast(str, CUSTOMER_WROTE))


def approve(
    conversation: Conversation, action: Action, approver: Approver, *, seen: int, waiver: str = ""
) -> None:
    """Approve a suspended action.

    A worker then checks the rules again and runs it. `waiver` is the reason for waiving.
    """
    require_seen(conversation, seen)
    approver.require_within_limit(action.amount, action.quoted.shop_currency)
    if waiver or action.rule == WAIVABLE:
        if not approver.may_waive:
            message = cast(str, gettext_lazy("Only a supervisor can waive the return window."))
            raise Refusal("SUPERVISOR_NEEDED", message, Category.PERMISSION)
        if not waiver:
            message = cast(str, gettext_lazy("Give a reason for waiving the return window."))
            raise Refusal("REASON_NEEDED", message, Category.VALIDATION)
    take_over(conversation, approver.actor)
    action.approver, action.waived = approver.actor.id, bool(waiver)
    personal = {"text": waiver} if waiver else None
    actions.move(conversation, action, Status.APPROVED, approver.actor, personal=personal)


def act_as_staff(
    conversation: Conversation,
    plan: Plan,
    approver: Approver,
    *,
    seen: int,
    waiver: str = "",
    instead_of: Action | None = None,
) -> Action:
    """Approve a write that staff prepared at the gate themselves, such as a lower refund."""
    take_over(conversation, approver.actor)
    if instead_of:
        actions.move(conversation, instead_of, Status.VOID, approver.actor, rule="replaced")
    action = actions.propose(conversation, plan, approver.actor, Status.SUSPENDED)
    approve(conversation, action, approver, seen=seen, waiver=waiver)
    return action


def reject(conversation: Conversation, action: Action, staff: Actor, why: str = "") -> None:
    take_over(conversation, staff)
    personal = {"text": why} if why else None
    actions.move(conversation, action, Status.REJECTED, staff, personal=personal)
    text = _("This request wasn't approved: %(action)s.") % {"action": describe(action)}
    add_message(conversation, SYSTEM, text, private=True)


def settle(conversation: Conversation, action: Action, staff: Actor, *, happened: bool) -> None:
    """Record what staff found out about an action whose outcome was unknown."""
    if action.status != Status.UNKNOWN:
        raise Refusal("ACTION_CLOSED", _("This action's outcome is already known."))
    if happened:
        receipt = Receipt(order=action.order, by_staff=action.quoted.needs_staff)
        finish(conversation, action, receipt, staff)
    else:
        give_up(conversation, action, staff)


def complete(conversation: Conversation, action: Action, actor: Actor) -> None:
    """Mark a requested action as done, by staff or by the payment provider."""
    action.refresh_from_db()
    if action.status == Status.REQUESTED:
        actions.move(conversation, action, Status.DONE, actor)
    quote = action.quoted
    if quote.by_staff or not quote.amount:
        text = _("Our team has done this: %(action)s.") % {"action": describe(action)}
    else:
        moved = [
            (quote.charged, _("Your payment of %(amount)s for order %(order)s has gone through.")),
            (quote.refunded, _("Your refund of %(amount)s for order %(order)s has been paid.")),
        ]
        text = join_sentences(
            *(
                sentence % {"amount": write_money(amount, quote.currency), "order": action.order}
                for amount, sentence in moved
                if amount
            )
        )
    add_message(conversation, SYSTEM, text, private=True)


def give_up(conversation: Conversation, action: Action, staff: Actor) -> None:
    actions.move(conversation, action, Status.FAILED, staff)
    tell_not_done(conversation, action)


def tell_not_done(conversation: Conversation, action: Action) -> None:
    text = _("This didn't go through, and nothing was changed: %(action)s.")
    add_message(conversation, SYSTEM, text % {"action": describe(action)}, private=True)
