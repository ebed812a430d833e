"""Turns Shopify's customers and orders into records."""

import re
from datetime import datetime
from decimal import Decimal

from django.utils.translation import gettext as _

from orders import records
from orders.money import ZERO
from orders.records import OrderStatus, ParcelState, Provider, RefundKind, ReturnStatus
from orders.rules.parcels import NOT_COMING
from orders.stores.shopify import shapes
from orders.stores.shopify.payment_status import amount_held, payment_state, payments_of
from orders.stores.shopify.portions import CALLED_OFF, Portion, shipments

# By `displayStatus`. DELIVERED is a date here, and FULFILLED and MARKED_AS_FULFILLED are no news.
PARCEL_STATES = {
    "SUBMITTED": ParcelState.SUBMITTED,
    "CONFIRMED": ParcelState.CONFIRMED,
    "LABEL_PURCHASED": ParcelState.LABEL_PURCHASED,
    "LABEL_PRINTED": ParcelState.LABEL_PRINTED,
    "LABEL_VOIDED": ParcelState.LABEL_VOIDED,
    "CANCELED": ParcelState.CALLED_OFF,
    "CARRIER_PICKED_UP": ParcelState.WITH_CARRIER,
    "IN_TRANSIT": ParcelState.IN_TRANSIT,
    "DELAYED": ParcelState.DELAYED,
    "OUT_FOR_DELIVERY": ParcelState.OUT_FOR_DELIVERY,
    "ATTEMPTED_DELIVERY": ParcelState.ATTEMPTED,
    "READY_FOR_PICKUP": ParcelState.READY_FOR_PICKUP,
    "PICKED_UP": ParcelState.PICKED_UP,
    "NOT_DELIVERED": ParcelState.NOT_DELIVERED,
    "FAILURE": ParcelState.FAILED,
}
TIER_TAG = "tier:"


def read_customer(customer: shapes.Customer) -> records.Customer:
    email, phone = customer.default_email_address, customer.default_phone_number
    tiers = [tag[len(TIER_TAG) :].strip() for tag in customer.tags if tag.startswith(TIER_TAG)]
    return records.Customer(
        id=customer.short_id,
        email=email.email_address if email else "",
        name=customer.display_name[:200],
        phone=phone.phone_number if phone else "",
        tier=tiers[0][:200] if tiers else "standard",
        address=read_address(customer.default_address),
        payment_methods=[],
    )


def read_address(address: shapes.Address | None) -> records.Address | None:
    if address is None or not (address.address1 or "").strip():
        return None
    parts = {
        "line1": address.address1,
        "line2": address.address2,
        "city": (address.city or "").strip() or address.country or "-",  # Singapore has none
        "region": address.province_code,
        "postcode": address.zip,
        "country": address.country,
    }
    return records.Address(**{name: (text or "").strip()[:200] for name, text in parts.items()})


def payment_behind(order: shapes.Order, parent: shapes.Node | None) -> int | None:
    """Some gateways refund against the authorisation, and others against its capture."""
    for number, payment in enumerate(payments_of(order), 1):
        if parent and (parent.id == payment.id or parent == payment.parent_transaction):
            return number
    return None


def read_order(order: shapes.Order, portions: list[Portion]) -> records.Order:
    parcels = [
        _read_parcel(shipment, lines)
        for index, shipment in enumerate(shipments(order))
        if (lines := [portion.id for portion in portions if portion.parcel == index])
    ]
    if any(portion.item.requires_shipping for portion in portions):
        departures = [parcel.shipped_at for parcel in parcels]
        arrivals = [parcel.delivered_at for parcel in parcels]
        waiting = any(p.parcel is None and p.item.requires_shipping for p in portions)
    else:
        departures = arrivals = [portion.provided_at for portion in portions]
        waiting = False
    status = OrderStatus.SHIPPED if any(departures) else OrderStatus.PAID
    if order.cancelled_at:
        status = OrderStatus.CANCELLED
    elif arrivals and all(arrivals) and not waiting:
        status = OrderStatus.DELIVERED
    payments = [_read_payment(number, each) for number, each in enumerate(payments_of(order), 1)]
    return records.Order(
        number=order.name.lstrip("#"),
        aliases=order.aliases,
        customer=order.customer.short_id if order.customer else "",
        status=status,
        currency=order.presentment_currency_code,
        flagged=order.advice in ("CANCEL", "INVESTIGATE")
        or any(dispute.status != "WON" for dispute in order.disputes),
        placed_at=order.processed_at,
        shipped_at=min(filter(None, departures), default=None),
        delivered_at=max(filter(None, arrivals)) if status is OrderStatus.DELIVERED else None,
        promised_at=None,
        address=read_address(order.shipping_address),
        lines=[portion.line for portion in portions],
        parcels=parcels,
        **_sums(order, portions),
        coupon=", ".join(order.discount_codes),
        payments=payments,
        payment_state=payment_state(order),
        held=amount_held(order),
        refunds=_read_refunds(order, payments, has_left=any(departures)),
        returns=[_read_return(each, portions) for each in order.returns.nodes],
    )


def _sums(order: shapes.Order, portions: list[Portion]) -> dict[str, Decimal]:
    """The shipping, discount and tax that make the total Shopify's own.

    The lines have their own discount and tax. So a further discount was on the shipping, and
    duties count as tax that is no line's.
    """
    total: shapes.Amount = order.total_price_set
    if sum(p.quantity for p in portions) < sum(item.quantity for item in order.line_items.nodes):
        total = order.current_total_price_set
    goods = sum((p.item.original_unit_price_set.amount * p.quantity for p in portions), ZERO)
    discount, tax = sum((p.discount for p in portions), ZERO), sum((p.tax for p in portions), ZERO)
    shipping = order.total_shipping_price_set.amount
    rest = total.amount - (goods - discount + tax + shipping)
    waived = min(max(-rest, ZERO), shipping)
    return {
        "shipping": shipping - waived,
        "discount": discount + max(-rest, ZERO) - waived,
        "tax": tax + max(rest, ZERO),
    }


def _read_parcel(shipment: shapes.Fulfillment, lines: list[int]) -> records.Parcel:
    delivered_at: datetime | None = shipment.delivered_at
    if shipment.display_status in ("DELIVERED", "PICKED_UP"):
        delivered_at = delivered_at or shipment.updated_at
    tracking, state = shipment.tracking_info, PARCEL_STATES.get(shipment.display_status or "")
    if state in NOT_COMING:
        delivered_at = None  # a carrier can take a delivery back
    elif delivered_at and state is not ParcelState.PICKED_UP:
        state = None
    return records.Parcel(
        carrier=", ".join(dict.fromkeys(each.company for each in tracking if each.company)),
        tracking=", ".join(each.number for each in tracking if each.number),
        lines=lines,
        # A shop may enter a parcel days after it left.
        shipped_at=min(shipment.created_at, delivered_at or shipment.created_at),
        promised_at=shipment.estimated_delivery_at,
        delivered_at=delivered_at,
        followed=bool(delivered_at or state),
        state=state,
        reported_at=shipment.updated_at,
    )


def _label(transaction: shapes.Transaction) -> str:
    card = transaction.payment_details
    if card and card.company and (digits := re.search(r"\d{4}$", card.number or "")):
        return _("%(brand)s ending %(digits)s") % {"brand": card.company, "digits": digits[0]}
    return transaction.formatted_gateway or _("your original payment method")


def _read_payment(number: int, payment: shapes.Transaction) -> records.Payment:
    return records.Payment(
        id=number,
        provider=Provider.MANUAL if payment.manual_payment_gateway else Provider.SHOPIFY,
        method=None,
        label=_label(payment),
        amount=payment.amount_set.amount,
        automatic=not payment.manual_payment_gateway,
    )


def _read_refunds(
    order: shapes.Order, payments: list[records.Payment], *, has_left: bool
) -> list[records.Refund]:
    for_returns = {
        n.id for each in order.refunds if each.for_return for n in each.transactions.nodes
    }
    unnamed = (each for each in order.refunds if not each.items)
    for_no_item = {n.id for each in unnamed for n in each.transactions.nodes} - for_returns
    kind = RefundKind.COMPENSATION if has_left else RefundKind.ADJUSTMENT
    kind = RefundKind.CANCELLATION if order.cancelled_at else kind
    left, refunds = {payment.id: payment.amount for payment in payments}, []
    moved = [each for each in order.transactions if each.is_refund and each.amount_set.amount]
    # One to store credit names no payment, so it is drawn last, from whatever is left.
    for each in sorted(moved, key=lambda each: each.parent_transaction is None):
        own, amount = payment_behind(order, each.parent_transaction), each.amount_set.amount
        sources = sorted(left, key=lambda payment: payment != own) or [0]
        for source in sources:
            # The last takes any excess, which the check on the record then finds.
            part = amount if source == sources[-1] else min(amount, left[source])
            if part <= 0:
                continue
            amount, left[source] = amount - part, left.get(source, ZERO) - part
            refunds.append(
                records.Refund(
                    payment=source,
                    amount=part,
                    kind=RefundKind.RETURN if each.id in for_returns else kind,
                    to=payments[own - 1].label if own else _label(each),
                    pending=each.status != "SUCCESS",
                    at=each.created_at,
                    for_no_item=each.id in for_no_item and not order.cancelled_at,
                )
            )
    return refunds


def _read_return(goods: shapes.Return, portions: list[Portion]) -> records.Return:
    labels = {portion.packed: portion.line.label for portion in portions}
    status = ReturnStatus.RECEIVED if goods.status == "CLOSED" else ReturnStatus.REQUESTED
    return records.Return(
        code=goods.name.lstrip("#"),
        status=ReturnStatus.CANCELLED if goods.status in CALLED_OFF else status,
        exchange=False,
        items=[
            f"{each.quantity} × {labels[each.fulfillment_line_item.id]}"
            for each in goods.return_line_items.nodes
            if each.fulfillment_line_item and each.fulfillment_line_item.id in labels
        ],
    )
