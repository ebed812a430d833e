"""Refunds, returns and exchanges: what may happen to goods that have arrived."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from orders.errors import Category, Refusal
from orders.labels import payment_in_words
from orders.money import ZERO, is_payable, round_money, too_fine, write_money
from orders.prose import join_sentences
from orders.records import (
    Customer,
    Line,
    Order,
    OrderStatus,
    Product,
    Provider,
    Reason,
)
from orders.rules import payments, shares, variants
from orders.rules.parcels import ASSUMED_TRANSIT, assumed_arrival, may_be_lost
from orders.rules.unshipped import require_live
from orders.writes import (
    ExchangeItems,
    InitiateReturn,
    IssueRefund,
    Item,
    Quote,
    Terms,
    Units,
    Write,
)

REFUND_GROUNDS = {Reason.DAMAGED, Reason.DEFECTIVE, Reason.WRONG_ITEM, Reason.MISSING}


def arrived_at(order: Order, line: Line) -> datetime | None:
    if line.provided_at:
        return line.provided_at
    if order.as_of and not line.requires_shipping and order.status is not OrderStatus.CANCELLED:
        return order.placed_at
    if order.status is OrderStatus.SHIPPED and not line.requires_shipping:
        return order.shipped_at or order.placed_at  # no delivery will follow
    parcel = order.parcel_of(line)
    if parcel and parcel.delivered_at:
        return parcel.delivered_at
    if parcel and parcel.shipped_at and (parcel.state or not parcel.followed):
        return assumed_arrival(parcel)
    # A replacement travels after the order was delivered, so only its own parcel counts.
    # An export never learns of a delivery, so there the customer's word is taken for it.
    delivered = order.status is OrderStatus.DELIVERED or (
        order.as_of and order.status is OrderStatus.SHIPPED
    )
    left_behind = order.parcels and not parcel and order.status is OrderStatus.SHIPPED
    if not delivered or left_behind or line.inherited is not None:
        return None
    return order.delivered_at or (order.shipped_at or order.placed_at) + ASSUMED_TRANSIT


def is_in_window(arrived_on: date, days: int, today: date) -> bool:
    return (today - arrived_on).days <= days


def with_arrival(quote: Quote, order: Order, write: Write) -> Quote:
    """Notes the day that the return window runs from, so that another window can be tried on it."""
    if not isinstance(write, IssueRefund | InitiateReturn | ExchangeItems):
        return quote
    named = {units.line for units in write.items}
    arrivals = (arrived_at(order, line) for line in order.lines if line.id in named or not named)
    first = min((timezone.localdate(at) for at in arrivals if at), default=None)
    return quote.model_copy(update={"arrived_on": first})


def require_in_window(order: Order, lines: Sequence[Line], terms: Terms) -> None:
    require_live(order)
    for line in lines:
        arrived = arrived_at(order, line)
        if arrived is None:
            message = _("%(item)s from order %(order)s hasn't been delivered yet.")
            message %= {"item": line.label, "order": order.number}
            raise Refusal("ORDER_NOT_DELIVERED", message, status=order.status)
        arrived_on, days = timezone.localdate(arrived), terms.return_window_days
        if not is_in_window(arrived_on, days, timezone.localdate()) and not terms.waive_window:
            last_day = arrived_on + timedelta(days=days)
            message = _("The %(days)s-day return window for order %(order)s ended on %(date)s.") % {
                "days": days,
                "order": order.number,
                "date": date_format(last_day, "DATE_FORMAT"),
            }
            raise Refusal("RETURN_WINDOW_EXPIRED", message, ended=last_day, arrived_on=arrived_on)


def require_returnable(order: Order, lines: Sequence[Line], terms: Terms) -> None:
    require_in_window(order, lines, terms)
    for line in lines:
        if not line.requires_shipping:
            message = _("%(item)s wasn't shipped, so there is nothing to send back.")
            raise Refusal("ITEM_NOT_RETURNABLE", message % {"item": line.label})
        if not line.returnable:
            message = _("%(item)s is a final-sale item and can't be sent back.")
            raise Refusal("ITEM_NOT_RETURNABLE", message % {"item": line.label})


def pickup_days(count: int = 3) -> list[date]:
    """The coming working days."""
    days = (timezone.localdate() + timedelta(days=ahead) for ahead in range(1, 2 * count + 3))
    return [day for day in days if day.weekday() < 5][:count]


def quote_refund(order: Order, write: IssueRefund, terms: Terms) -> Quote:
    """Work out a refund, or refuse it.

    A refund that names no item is against the order as a whole, and always needs staff.
    """
    require_live(order)
    valued = payments.value_units(order, write.items)
    given_up_for_lost = terms.waive_window and write.reason is Reason.MISSING
    if not (given_up_for_lost and order.status is not OrderStatus.PAID):
        lines = [line for line, _item in valued] or order.lines
        require_in_window(order, lines, terms)
        if write.reason is Reason.MISSING and is_unaccounted_for(order, lines):
            message = _(
                "I can't refund a parcel that hasn't arrived, but our team can look into it."
            )
            raise Refusal("ORDER_NOT_DELIVERED", message, status=order.status)
    require_charged(order)
    if write.reason not in REFUND_GROUNDS:
        message = _("An item with nothing wrong with it is refunded once it has been returned.")
        raise Refusal("RETURN_REQUIRED", message)
    items = [item for _line, item in valued]
    left = order.paid - order.refunded
    worth = sum((item.value for item in items), ZERO) if items else left
    ceiling = worth + order.shipping if is_whole_order(order, items) else worth
    amount = write.amount or min(worth, left)
    require_refundable(write, amount, ceiling, order.currency)
    return Quote(
        currency=order.currency,
        order=order.number,
        items=items,
        refunds=payments.refund(order, amount),
        address=order.address,
    )


def is_unaccounted_for(order: Order, lines: Sequence[Line]) -> bool:
    """Their word is taken that a silent parcel came. One that did not is for staff to trace."""
    return any(may_be_lost(order.parcel_of(line)) for line in lines if line.requires_shipping)


def require_charged(order: Order) -> None:
    if order.payment_state and not order.paid:
        message = _("There is no payment on order %(order)s to refund.") % {"order": order.number}
        raise Refusal("NOTHING_TO_REFUND", join_sentences(message, payment_in_words(order)))


def is_whole_order(order: Order, items: Sequence[Item]) -> bool:
    return sum(item.quantity for item in items) == sum(line.quantity for line in order.lines)


def require_refundable(
    write: IssueRefund, amount: Decimal, ceiling: Decimal, currency: str
) -> None:
    if write.amount and not is_payable(amount, currency):
        raise Refusal("INVALID_AMOUNT", f"{amount} {too_fine(currency)}.", Category.VALIDATION)
    if amount > ceiling:
        message = _("That is more than you paid for it, which was %(paid)s.")
        message %= {"paid": write_money(ceiling, currency)}
        raise Refusal("AMOUNT_EXCEEDS_PAID", message, limit=ceiling)
    if not amount:
        raise Refusal("NOTHING_TO_REFUND", _("There is nothing left to refund for that."))


def quote_return(order: Order, customer: Customer, write: InitiateReturn, terms: Terms) -> Quote:
    items = [item for _line, item in _value_returnable(order, write.items, write.pickup, terms)]
    method = payments.own_method(customer, write.payment_method) if write.payment_method else None
    original = {payment.method for payment in order.payments}
    if method and method.provider is not Provider.GIFT_CARD and method.id not in original:
        message = _("A refund can go only to the original payment method or to your gift card.")
        raise Refusal("REFUND_METHOD_NOT_ALLOWED", message)
    amount = min(sum((item.value for item in items), ZERO), order.paid - order.refunded)
    if order.held:
        require_charged(order)  # or they would send it back for nothing, and be charged later
    if order.refunded and order.refunded == order.paid:
        raise already_refunded(order)
    return Quote(
        currency=order.currency,
        order=order.number,
        items=items,
        refunds=payments.refund(order, amount, method),
        when="on_receipt",
    )


def quote_exchange(
    order: Order,
    customer: Customer,
    products: Sequence[Product],
    write: ExchangeItems,
    terms: Terms,
) -> Quote:
    valued = _value_returnable(order, write.items, write.pickup, terms)
    # A refund made elsewhere names no item, so only the money shows that one was compensated.
    if order.refunded and sum(item.value for _line, item in valued) > order.paid - order.refunded:
        raise already_refunded(order)
    replacements = variants.find_replacements(
        [line for line, _item in valued], write.items, products
    )
    items = [
        payments.with_replacement(order, line, item, new)
        for (line, item), new in zip(valued, replacements, strict=True)
    ]
    difference = sum((item.new_value - item.value for item in items), ZERO)
    refunds, charges = payments.settle_difference(order, customer, difference, write.payment_method)
    return Quote(
        currency=order.currency,
        order=order.number,
        items=items,
        refunds=refunds,
        charges=charges,
        when="on_receipt",
    )


def refunded_for_no_item(order: Order) -> Decimal:
    """Return what was refunded for no named item.

    It may have been for the very item that is now being sent back.
    """
    known = sum((refund.amount for refund in order.refunds if refund.for_no_item), ZERO)
    # A store that does not say still shows it, by refunding more than the claimed units cost.
    costs = shares.costs_of(order)
    claimed = (costs[ln.id].paid * ln.claimed / ln.quantity for ln in order.lines)
    return max(known, order.compensated - round_money(sum(claimed, ZERO), order.currency))


def already_refunded(order: Order) -> Refusal:
    message = _("%(amount)s of order %(order)s has already been refunded.")
    message %= {"amount": write_money(order.refunded, order.currency), "order": order.number}
    return Refusal("ALREADY_COMPENSATED", message)


def _value_returnable(
    order: Order, wanted: Sequence[Units], pickup: date | None, terms: Terms
) -> list[tuple[Line, Item]]:
    require_live(order)
    valued = payments.value_units(order, wanted)
    require_returnable(order, [line for line, _item in valued], terms)
    if pickup and pickup not in pickup_days(10):
        raise Refusal("PICKUP_UNAVAILABLE", _("We can't collect on that day."))
    return valued
