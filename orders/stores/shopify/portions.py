"""Splits an order's lines by parcel, so that a delivered unit cannot vouch for one on its way."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from orders.money import ZERO, round_money
from orders.records import Line
from orders.stores.shopify import shapes
from orders.stores.shopify.products import is_returnable, read_options

NEXT_PORTION = 1000  # line 2 is followed by 1002, so that splitting one renumbers no other
CALLED_OFF = ("CANCELED", "DECLINED")


@dataclass
class Portion:
    id: int
    item: shapes.LineItem
    quantity: int
    parcel: int | None = None  # its place in `shipments`
    packed: str = ""  # the id that a return names it by
    claimed: int = 0
    discount: Decimal = ZERO
    tax: Decimal = ZERO
    provided_at: datetime | None = None  # in place of a parcel, if it needs no shipping

    @property
    def line(self) -> Line:
        item = self.item
        titled = {"option": item.variant_title} if item.variant_title else {}
        return Line(
            id=self.id,
            sku=item.sku or (item.variant or item).short_id,
            product=item.product.handle if item.product else "",
            title=item.title,
            options=read_options(item.variant) if item.variant else titled,
            quantity=self.quantity,
            unit_price=item.original_unit_price_set.amount,
            returnable=is_returnable(item.product, item.is_gift_card),
            claimed=self.claimed,
            discount=self.discount,
            tax=self.tax,
            requires_shipping=item.requires_shipping,
            provided_at=self.provided_at,
        )


def shipments(order: shapes.Order) -> list[shapes.Fulfillment]:
    sent = [each for each in order.fulfillments if each.status == "SUCCESS"]
    return sorted(sent, key=lambda each: each.created_at)


def split_lines(order: shapes.Order) -> list[Portion]:
    """Units that were taken off before shipping are left out, unless no other goods are left."""
    kept = [] if order.cancelled_at else _split(order, keep_removed=False)
    has_goods = any(each.item.requires_shipping or each.claimed < each.quantity for each in kept)
    return kept if has_goods else _split(order, keep_removed=True)


def _split(order: shapes.Order, *, keep_removed: bool) -> list[Portion]:
    coming_back = _coming_back(order)
    packed = [
        (parcel, shipment.created_at, each)
        for parcel, shipment in enumerate(shipments(order))
        for each in shipment.fulfillment_line_items.nodes
    ]
    portions = []
    for number, item in enumerate(sorted(order.line_items.nodes, key=lambda item: item.age), 1):
        own = [
            Portion(0, item, each.quantity, parcel, each.id, coming_back[each.id])
            if item.requires_shipping
            else Portion(0, item, each.quantity, provided_at=at, claimed=coming_back[each.id])
            for parcel, at, each in packed
            if each.line_item.id == item.id and each.quantity
        ]
        refunded = max(item.quantity - item.refundable_quantity, 0)
        unshipped = item.quantity - sum(portion.quantity for portion in own)
        if not keep_removed:
            removed = max(min(refunded, unshipped - item.unfulfilled_quantity), 0)
            refunded, unshipped = refunded - removed, unshipped - removed
        if unshipped > 0:
            own.append(Portion(0, item, unshipped))
        for index, portion in enumerate(own):
            portion.id = number + index * NEXT_PORTION
            # Shopify does not say which parcel a refunded unit came in.
            taken = max(min(refunded, portion.quantity - portion.claimed), 0)
            portion.claimed, refunded = portion.claimed + taken, refunded - taken
        _share_out(order, item, own)
        portions += own
    return portions


def _share_out(order: shapes.Order, item: shapes.LineItem, portions: list[Portion]) -> None:
    """Give each portion its part of the line's discount and tax. Tax inside prices is none."""
    discount = sum((each.allocated_amount_set.amount for each in item.discount_allocations), ZERO)
    tax = sum((each.price_set.amount for each in item.tax_lines if not order.taxes_included), ZERO)

    def part(amount: Decimal, start: int, end: int) -> Decimal:
        currency = order.presentment_currency_code
        before, through = (round_money(amount * n / item.quantity, currency) for n in (start, end))
        return through - before

    start = 0
    for portion in portions if item.quantity else ():
        end = start + portion.quantity
        portion.discount, portion.tax = part(discount, start, end), part(tax, start, end)
        start = end


def _coming_back(order: shapes.Order) -> Counter[str]:
    """Units in a return that no refund counts yet. An exchange is one that none ever will."""
    units: Counter[str] = Counter()
    for goods in order.returns.nodes:
        for each in goods.return_line_items.nodes:
            if each.fulfillment_line_item and goods.status not in CALLED_OFF:
                units[each.fulfillment_line_item.id] += max(
                    each.quantity - each.refunded_quantity, 0
                )
    return units
