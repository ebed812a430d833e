"""Changes to an order that has not left the warehouse."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from orders.errors import Refusal, unsupported
from orders.labels import PARCEL_NEWS, common_state, emptied_in_words
from orders.prose import join_sentences
from orders.records import Customer, Order, OrderStatus, ParcelState, Product
from orders.rules import addresses, payments, shares, variants
from orders.rules.parcels import NOT_COMING
from orders.writes import (
    ChangeOrderItems,
    ChangePaymentMethod,
    ChangeShippingAddress,
    Item,
    Quote,
)


def require_live(order: Order) -> None:
    if order.status is OrderStatus.CANCELLED:
        message = _("Order %(order)s is already cancelled.") % {"order": order.number}
        raise Refusal("ORDER_CANCELLED", message)


def require_unshipped(order: Order) -> None:
    require_live(order)
    if order.is_emptied:
        raise Refusal("ORDER_EMPTIED", emptied_in_words(order))
    if (state := common_state(order)) and state is not ParcelState.IN_TRANSIT:
        news = PARCEL_NEWS[state] % {"order": order.number}
        message = join_sentences(news, _("I can't cancel or change it at this stage."))
        status = None if state in NOT_COMING else order.status  # which suggests what to do instead
        raise Refusal("ORDER_ALREADY_SHIPPED", message, status=status)
    to_come = (line for line in order.lines if not line.provided_at)
    if order.status is OrderStatus.PAID and any(line.claimed for line in to_come):
        message = _("Our team is already working on a request for order %(order)s.")
        raise Refusal("ALREADY_REQUESTED", message % {"order": order.number})
    if order.status is not OrderStatus.PAID and not order.requires_shipping:
        # It may have been used, and nothing comes back to show otherwise, so a person decides.
        # With no status in the refusal, a return is not suggested in its place.
        message = join_sentences(
            _("Order %(order)s has already been fulfilled, so I can't cancel or change it."),
            _("If you haven't used it, our team can look into a refund."),
        )
        raise Refusal("ORDER_ALREADY_SHIPPED", message % {"order": order.number})
    if order.status is OrderStatus.DELIVERED:
        message = _(
            "Order %(order)s has already been delivered, so it can't be cancelled or changed."
        )
    elif order.status is OrderStatus.SHIPPED or any(p.shipped_at for p in order.parcels):
        message = _("Order %(order)s has already shipped, so it can't be cancelled or changed.")
    else:
        return
    raise Refusal("ORDER_ALREADY_SHIPPED", message % {"order": order.number}, status=order.status)


def require_redirectable(order: Order) -> None:
    require_unshipped(order)
    if not order.requires_shipping:
        message = _("Nothing in order %(order)s needs shipping, so it has no delivery address.")
        raise Refusal("NOTHING_TO_SHIP", message % {"order": order.number})


def quote_cancel(order: Order) -> Quote:
    require_unshipped(order)
    costs = shares.costs_of(order)
    items = [
        Item(
            line=line.id,
            sku=line.sku,
            label=line.label,
            quantity=line.quantity,
            value=costs[line.id].paid,
        )
        for line in order.lines
        if line.unclaimed
    ]
    refunds = payments.refund(order, order.paid - order.refunded)
    return Quote(currency=order.currency, order=order.number, items=items, refunds=refunds)


def quote_address(order: Order, write: ChangeShippingAddress, ships_to: Sequence[str]) -> Quote:
    require_redirectable(order)
    addresses.require_deliverable(write.address, ships_to, order.address)
    return Quote(
        currency=order.currency,
        order=order.number,
        address=write.address,
        previous_address=order.address,
    )


def quote_payment(order: Order, customer: Customer, write: ChangePaymentMethod) -> Quote:
    require_unshipped(order)
    method = payments.own_method(customer, write.payment_method)
    if payments.methods_in_use(order) == {method.id}:
        message = _("Order %(order)s is already paid with %(method)s.")
        message %= {"order": order.number, "method": method.label}
        raise Refusal("SAME_PAYMENT_METHOD", message)
    if not (net := order.paid - order.refunded):
        raise unsupported()  # such as cash on delivery: there is no payment to move
    return Quote(
        currency=order.currency,
        order=order.number,
        charges=payments.charge(method, net, order.currency),
        refunds=payments.refund(order, net),
    )


def quote_items(
    order: Order, customer: Customer, products: Sequence[Product], write: ChangeOrderItems
) -> Quote:
    require_unshipped(order)
    valued = payments.value_units(order, write.items)
    for (line, _item), swap in zip(valued, write.items, strict=True):
        if swap.new_sku == line.sku:
            message = _("Order %(order)s already has %(item)s.")
            raise Refusal("SAME_VARIANT", message % {"order": order.number, "item": line.label})
    replacements = variants.find_replacements(
        [line for line, _item in valued], write.items, products
    )
    items = [
        payments.with_replacement(order, line, item, new)
        for (line, item), new in zip(valued, replacements, strict=True)
    ]
    _lines, totals = shares.swap_items(order, items)
    refunds, charges = payments.settle_difference(
        order, customer, totals.total - order.total, write.payment_method
    )
    return Quote(
        currency=order.currency,
        order=order.number,
        items=items,
        refunds=refunds,
        charges=charges,
        totals=totals,
    )
