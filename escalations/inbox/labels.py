"""Stored names in words, and the strings that the page's scripts need."""

from django.utils.translation import gettext_lazy as _

from orders.money import write_money
from support.conversations.handoff import Trigger
from support.models import Action
from support.tools.settlement import SETTLED
from support.workflows import WORKFLOWS

VERIFICATION = {
    "jwt": _("Signed in at the shop"),
    "code": _("Verified by e-mailed code"),
    "lapsed": _("Verified earlier, but that has expired"),
    "unverified": _("Unverified"),
}
RULES = {
    "approve_mode": _("The shop's policy has staff approve every change."),
    "button": _("They pressed the button for a person."),
    "cannot_get_code": _("They can't get the e-mailed code."),
    "too_many_wrong_codes": _("They typed a wrong code too many times."),
    "refund_without_item": _("The refund is not for any particular item."),
    "photo_required": _("The policy asks for a photo, and none came."),
    "already_provided": _("Some items needed no shipping, and the customer already has them."),
    "refunded_before": _("An earlier refund named no item, and may have been for this one."),
    "claimed_elsewhere": _(
        "One of these was refunded or returned in the shop. It may have been this one."
    ),
    "degraded": _("The conversation is in degraded mode."),
    "handoff": _("The customer confirmed it just before the handoff."),
    "RETURN_WINDOW_EXPIRED": _("The return window has ended. A supervisor can waive it."),
}
# The customer is told of these in words that are meant for them.
STOPPED_BY = {
    SETTLED: _(
        "Nothing was paid for it, because another refund or change to this order went through "
        "first. Check the order, and do it again if the customer is still owed it."
    ),
}
LIMITS = {
    "refund_per_order": _("The AI may refund up to %(limit)s on one order."),
    "refund_per_customer": _("The AI may refund a customer or address up to %(limit)s in 30 days."),
    "refund_per_day": _("The AI may refund up to %(limit)s a day for the whole shop."),
    "approval_above": _("Anything that takes an order over %(limit)s needs approval."),
}
LOOKUPS = {
    "search_products": _("Searched the catalogue"),
    "get_product_detail": _("Read about a product"),
    "search_help": _("Searched the help articles"),
    "get_return_policy": _("Read the return policy"),
    "list_orders": _("Listed their orders"),
    "list_order_numbers": _("Listed their order numbers"),
    "get_order": _("Read an order"),
    "get_cart": _("Read their cart"),
    "get_account": _("Read their account"),
}
FOR_SCRIPTS = {
    "needsConfirming": _("Nothing was changed. Press Ctrl+Enter, or click the button."),
    "notSent": _("Not sent yet. Press Ctrl+Enter, or click the button."),
    "offline": _("The server can't be reached. Try again in a moment."),
    "failed": _("Something went wrong. Check the conversation before you try again."),
    "gone": _("That is no longer open. A colleague may have dealt with it."),
    "sending": _("Sending…"),
    "refused": _("Not sent."),
    "unconfirmed": _("Not sent, as far as we know: the server did not answer."),
    "sendAgain": _("Send again"),
    "edit": _("Edit"),
    "discard": _("Discard"),
    "privateNote": _("Private note"),
    "customerTyping": _("The customer is typing…"),
    "staffTyping": _("{name} is typing…"),
    "viewing": _("Also here: {names}"),
    "waiting": _("A customer is waiting"),
    "reply": _("Reply to the customer. Type / for saved replies."),
    "takeOver": _("Reply to take over from the AI"),
    "note": _("Only staff can read this note"),
    "send": _("Send"),
    "addNote": _("Add note"),
    "suggested": _("Suggested by AI. Check it before you send it."),
    "translated": _("Translated by AI"),
    "confirm": _("Confirm"),
    "review": _("Review"),
    "chooseItems": _("Choose at least one item."),
    "notificationsBlocked": _("Your browser blocks notifications from this site."),
}


def why_held(action: Action) -> str:
    if action.rule in LIMITS:
        limit = write_money(getattr(action.policy, action.rule), action.quoted.shop_currency)
        return LIMITS[action.rule] % {"limit": limit}
    return str(RULES.get(action.rule, ""))


def rule_label(trigger: str, rule: str) -> str:
    label = str(Trigger(trigger).label)
    return label if rule in ("", trigger) else f"{label}: {rule.replace('_', ' ').lower()}"


def task_label(intent: str) -> str:
    workflow = WORKFLOWS.get(intent)
    return str(workflow.label) if workflow else intent.replace("_", " ").capitalize()
