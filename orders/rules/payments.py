"""Prices units, and decides where money may come from and go to."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from django.utils.translation import gettext as _

from orders.errors import Category, Refusal
from orders.money import round_money, write_money
from orders.records import Customer, Line, Order, Payment, PaymentMethod, Provider, Variant
from orders.rules.shares import cost_after_swap, costs_of
from orders.writes import Item, Movement, Units

SETTLED_AT_ONCE = {Provider.TEST, Provider.GIFT_CARD}


def value_units(order: Order, wanted: Sequence[Units]) -> list[tuple[Line, Item]]:
    """Prices the units, refusing any that the order lacks or that were compensated before."""
    lines, costs = {line.id: line for line in order.lines}, costs_of(order)
    taken: Counter[int] = Counter()
    valued = []
    for units in wanted:
        line = lines.get(units.line)
        if line is None or taken[line.id] + units.quantity > line.quantity:
            message = _("Order %(order)s doesn't have that item in that quantity.")
            raise Refusal("ITEM_NOT_IN_ORDER", message % {"order": order.number})
        start = line.claimed + taken[line.id]
        if start + units.quantity > line.quantity:
            message = _("%(item)s has already been refunded, returned or exchanged.")
            raise Refusal("ALREADY_COMPENSATED", message % {"item": line.label})
        taken[line.id] += units.quantity
        each = costs[line.id].paid / line.quantity
        value = round_money(each * (start + units.quantity), order.currency)
        value -= round_money(each * start, order.currency)
        item = Item(
            line=line.id, sku=line.sku, label=line.label, quantity=units.quantity, value=value
        )
        valued.append((line, item))
    return valued


def with_replacement(order: Order, line: Line, item: Item, new: Variant) -> Item:
    # Like for like costs nothing, even if the price has moved since.
    price = line.unit_price if new.sku == line.sku else new.price
    item = item.model_copy(update={"new_sku": new.sku, "new_label": new.label, "new_price": price})
    cost = cost_after_swap(costs_of(order)[line.id], line, item, order.currency)
    return item.model_copy(update={"new_value": cost.paid})


def own_method(customer: Customer, method_id: str) -> PaymentMethod:
    for method in customer.payment_methods:
        if method.id == method_id:
            return method
    message = _("That payment method isn't saved on your account.")
    raise Refusal("PAYMENT_METHOD_NOT_FOUND", message)


def methods_in_use(order: Order) -> set[str | None]:
    return {payment.method for payment in order.payments if order.left_on(payment) > 0}


def refund(order: Order, amount: Decimal, to: PaymentMethod | None = None) -> list[Movement]:
    """Draws on the order's payments, newest first, and never past what is left on each."""
    left = order.paid - order.refunded
    if amount > left:
        message = _("That is more than is left to refund on this order, which is %(left)s.")
        message %= {"left": write_money(left, order.currency)}
        raise Refusal("AMOUNT_EXCEEDS_PAID", message, limit=left)
    movements = []
    for payment in reversed(order.payments):
        part = min(amount, order.left_on(payment))
        if part <= 0:
            continue
        amount -= part
        target = to or payment
        method = to.id if to else payment.method
        movements.append(
            Movement(
                amount=part,
                label=target.label,
                method=method,
                payment=payment.id,
                by_staff=order.as_of is not None or not _can_refund(payment, to),
            )
        )
    return movements


def _can_refund(payment: Payment, to: PaymentMethod | None) -> bool:
    """Say whether it can be refunded without a person's help."""
    if to is None or to.id == payment.method:
        unknown_card = payment.provider is Provider.GIFT_CARD and payment.method is None
        return payment.automatic or (payment.provider in SETTLED_AT_ONCE and not unknown_card)
    if payment.provider in SETTLED_AT_ONCE:
        return to.provider in SETTLED_AT_ONCE
    # A card provider pays back only to the card that paid, but a gift card is ours to top up.
    return payment.automatic and to.provider is Provider.GIFT_CARD


def charge(method: PaymentMethod, amount: Decimal, currency: str) -> list[Movement]:
    if method.provider not in SETTLED_AT_ONCE and not method.automatic:
        message = _("I can't charge %(method)s from this chat.") % {"method": method.label}
        raise Refusal("PAYMENT_METHOD_UNSUPPORTED", message)
    if method.balance is not None and method.balance < amount:
        message = _("%(method)s has %(balance)s on it, which doesn't cover %(amount)s.") % {
            "method": method.label,
            "balance": write_money(method.balance, currency),
            "amount": write_money(amount, currency),
        }
        raise Refusal("INSUFFICIENT_BALANCE", message, balance=method.balance)
    return [Movement(amount=amount, label=method.label, method=method.id)] if amount else []


def settle_difference(
    order: Order, customer: Customer, difference: Decimal, method_id: str | None
) -> tuple[list[Movement], list[Movement]]:
    """The refunds and the charges that settle a price difference."""
    method = own_method(customer, method_id) if method_id else None
    if difference <= 0:
        return refund(order, -difference, method), []
    if order.as_of:
        label = method.label if method else _("your original payment method")
        return [], [Movement(amount=difference, label=label, method=method_id, by_staff=True)]
    if method is None:
        message = _("I need a saved payment method for the price difference.")
        raise Refusal("PAYMENT_METHOD_NEEDED", message, Category.VALIDATION)
    return [], charge(method, difference, order.currency)
