"""Facts that cannot all be true of one order. Imports and the gate both refuse such an order."""

from datetime import timedelta
from itertools import pairwise

from django.utils import timezone

from orders.records import Order

CLOCK_SLACK = timedelta(days=1)


def find_contradiction(order: Order) -> str | None:
    """The name of the first rule that the order breaks."""
    dates = [d for d in (order.placed_at, order.shipped_at, order.delivered_at) if d]
    broken = {
        "dates_out_of_order": any(early > late + CLOCK_SLACK for early, late in pairwise(dates)),
        "date_in_the_future": max(dates) > timezone.now() + CLOCK_SLACK,
        "discount_above_price": order.discount > order.goods + order.shipping,
        "refunded_more_than_paid": order.refunded > order.paid,
        "claimed_more_than_bought": any(line.claimed > line.quantity for line in order.lines),
        "order_without_items": not order.lines,
    }
    return next((rule for rule, is_broken in broken.items() if is_broken), None)
