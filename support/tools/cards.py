"""Draws an action's confirmation card and its receipt, from rows alone."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from orders.labels import LABELS
from orders.models import Transfer
from orders.money import ZERO, write_money
from orders.payments.transfers import states_of
from orders.prose import join_items, join_sentences
from orders.records import Reason
from orders.slips import slip_url
from orders.writes import Item, Movement, Quote, Receipt, Totals
from support.conversations.replies import Card, Link, Reply
from support.models import Action
from support.tools.declaration import write_tool_named

Row = tuple[str, str]


def counted(quantity: int, label: str) -> str:
    return f"{quantity} × {label}"


def names_for(action: Action) -> dict[str, str]:
    """The write's own arguments too. One that was erased is left blank."""
    quote, receipt = action.quoted, Receipt(**action.receipt or {})
    given = defaultdict(str, {name: str(value) for name, value in action.arguments.items()})
    return given | {
        "order": receipt.order or quote.order,
        "item": quote.items[0].label if quote.items else "",
        "items": join_items(counted(item.quantity, item.label) for item in quote.items),
        "new_items": join_items(counted(item.quantity, item.new_label) for item in quote.items),
        "amount": write_money(quote.amount, quote.currency),
        "total": write_money(quote.totals.total if quote.totals else ZERO, quote.currency),
        "address": str(quote.address or ""),
        "code": receipt.return_code or action.arguments.get("code", "").upper(),
    }


def describe(action: Action) -> str:
    tool = write_tool_named(action.tool)
    title = tool.title if action.quoted.amount else tool.title_without_money or tool.title
    return title % names_for(action)


def draw_card(action: Action) -> Card:
    rows = list(_rows(action.quoted, action.arguments))
    if held := action.quoted.earlier.held:
        amount = write_money(held, action.quoted.currency)
        rows.append((_("Hold to be released (not charged)"), amount))
    elif write_tool_named(action.tool).title_without_money and not action.quoted.amount:
        rows.append((_("Refund"), _("There is no payment to refund")))
    return Card(
        kind="confirm",
        title=_("%(action)s?") % {"action": describe(action)},
        rows=rows,
        action=str(action.id),
    )


def write_receipt(action: Action) -> Reply:
    tool, quote = write_tool_named(action.tool), action.quoted
    receipt = Receipt(**action.receipt or {})
    if quote.by_staff:
        lead = _(
            "I've passed this to our team: %(action)s. It isn't done yet. They'll confirm here."
        )
        return Reply(lead=lead % {"action": describe(action)})
    if tool.name == "update_cart_quantity" and not quote.items[0].quantity:
        tool = write_tool_named("remove_from_cart")  # whose words fit better than "0 of them"
    sentences = [tool.done % names_for(action), *money_sentences(quote, receipt, str(action.id))]
    if held := quote.earlier.held:
        released = _(
            "The hold of %(amount)s on your payment method is released. "
            "A bank can take several days to show that."
        )
        sentences.append(released % {"amount": write_money(held, quote.currency)})
    reply = Reply(choices=[_("Undo")] if tool.undo else [])
    if code := receipt.return_code:
        link = Link(label=_("Print the return slip"), url=slip_url(code))
        title = _("Return %(code)s") % {"code": code}
        reply.cards = [
            Card(kind="receipt", title=title, rows=[handover_row(action.arguments)], link=link)
        ]
    reply.lead = join_sentences(*sentences)
    return reply


def total_rows(totals: Totals, currency: str) -> Iterator[Row]:
    parts = {_("Discount"): -totals.discount, _("Tax"): totals.tax, _("Shipping"): totals.shipping}
    yield from ((name, write_money(part, currency)) for name, part in parts.items() if part)
    yield _("Total"), write_money(totals.total, currency)


def _rows(quote: Quote, arguments: dict[str, Any]) -> Iterator[Row]:
    def money(amount: Decimal) -> str:
        return write_money(amount, quote.currency)

    for item in quote.items:
        # Beside a swap, the whole price would look like a charge.
        yield str(item), _difference(item, quote.currency) if item.new_sku else money(item.value)
    if any(item.new_sku for item in quote.items) and not (quote.charges or quote.refunds):
        yield _("To pay"), _("Nothing")
    if quote.totals:
        yield from total_rows(quote.totals, quote.currency)
    if (reason := arguments.get("reason")) and reason != Reason.OTHER:
        yield _("Reason"), str(LABELS[Reason(reason)])
    for field, label in [("name", _("Name")), ("phone", _("Phone"))]:
        if arguments.get(field):
            yield label, arguments[field]
    if arguments.get("address"):
        yield _("Address"), str(quote.address)
    for charge in quote.charges:
        yield _("Charge to %(method)s") % {"method": charge.label}, money(charge.amount)
    for refund in quote.refunds:
        yield _("Refund to %(method)s") % {"method": refund.label}, money(refund.amount)
    if quote.needs_staff:
        yield _("Carried out"), _("By our team, after you confirm")
    elif quote.when == "on_receipt":
        yield handover_row(arguments)
        if quote.amount:
            yield pgettext("when money will move", "Paid"), _("When the parcel reaches us")


def _difference(item: Item, currency: str) -> str:
    more = item.new_value - item.value
    if not more:
        return _("Same price")
    sentence = _("%(amount)s more") if more > 0 else _("%(amount)s less")
    return sentence % {"amount": write_money(abs(more), currency)}


def handover_row(arguments: dict[str, Any]) -> Row:
    if pickup := arguments.get("pickup"):
        return _("Pickup"), date_format(date.fromisoformat(pickup), "DATE_FORMAT")
    return _("Sending it back"), _("Drop it off with the return slip")


def money_sentences(quote: Quote, receipt: Receipt, key: str) -> Iterator[str]:
    """Say where the money goes.

    `key` is the write's. A movement that has failed is left out: it gets a notice of its own.
    """
    # A store may leave to staff what the quote took to be automatic.
    all_by_staff = receipt.by_staff and not any(refund.by_staff for refund in quote.refunds)
    later = quote.when == "on_receipt"
    for movement, state in _with_states(quote, receipt, key):
        if state in (Transfer.State.FAILED, Transfer.State.LOST):
            continue
        if movement.payment is None and later:
            sentence = _("We'll charge %(amount)s to %(method)s when we receive it.")
        elif movement.payment is None and state == Transfer.State.UNKNOWN:
            sentence = _("A charge of %(amount)s to %(method)s has been requested.")
        elif movement.payment is None and state == Transfer.State.PENDING:
            sentence = _("A charge of %(amount)s to %(method)s has been started.")
        elif movement.payment is None:
            sentence = _("%(amount)s was charged to %(method)s.")
        elif later:
            sentence = _("We'll refund %(amount)s to %(method)s when we receive it.")
        elif movement.by_staff or all_by_staff:
            sentence = _(
                "I've requested a refund of %(amount)s to %(method)s. "
                "Our team will pay it and let you know here."
            )
        elif state == Transfer.State.UNKNOWN:
            sentence = _(
                "A refund of %(amount)s to %(method)s has been requested, and isn't complete yet."
            )
        elif state == Transfer.State.PENDING:
            sentence = _(
                "A refund of %(amount)s to %(method)s has been started, and isn't complete yet."
            )
        else:
            sentence = _("%(amount)s has been refunded to %(method)s.")
        amount = write_money(movement.amount, quote.currency)
        yield sentence % {"amount": amount, "method": movement.label}


def _with_states(quote: Quote, receipt: Receipt, key: str) -> Iterator[tuple[Movement, str]]:
    """Each movement, with how far it has got. Another store tells only of the write as a whole."""
    states = states_of(key) if receipt.pending else {}
    if set(states.values()) == {Transfer.State.PAID}:
        states = {}  # paid since the receipt was made, which a later message will say
    otherwise = Transfer.State.PENDING if receipt.pending and not states else Transfer.State.PAID
    for kind, movements in (("charge", quote.charges), ("refund", quote.refunds)):
        for index, movement in enumerate(movements):
            yield movement, states.get(f"{key}:{kind}:{index}", otherwise)
