"""Finds contradictions in a record. Imports, rules and the gate all refuse one that has any."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.utils import timezone

from orders.errors import Category, Refusal
from orders.records import Cart, Coupon, Customer, Order, OrderStatus, Parcel, Product

CLOCK_SLACK = timedelta(days=1)


def require_sound(record: object, *, owner: str = "", asked: str = "") -> None:
    """Refuse a record that contradicts itself or the question.

    `asked` is the order number, product id or code that the record came in answer to.
    """
    if record is None:
        raise Refusal("false_empty", "The store returned nothing.", Category.ANOMALY)
    if isinstance(record, list):
        for each in record:
            require_sound(each, owner=owner, asked=asked)
    elif rule := _other_than_asked(record, owner, asked) or find_contradiction(record):
        message = f"The store's {type(record).__name__.lower()} breaks the rule {rule}."
        raise Refusal(rule, message, Category.ANOMALY, result=record)


def find_contradiction(record: object) -> str | None:
    """The name of the first rule that the record breaks."""
    match record:
        case Order():
            broken = _order_rules(record)
        case Customer():
            holds_money = any(method.balance for method in record.payment_methods)
            broken = {"closed_account_with_a_balance": record.closed and holds_money}
        case Product():
            broken = {
                "another_products_variant": any(v.product != record.id for v in record.variants)
            }
        case Cart():
            broken = {"repeated_line": len({line.sku for line in record.lines}) < len(record.lines)}
        case _:
            return None
    return next((rule for rule, is_broken in broken.items() if is_broken), None)


def same_number(one: str, other: str) -> bool:
    return one.lstrip("#").upper() == other.lstrip("#").upper()


def _other_than_asked(record: object, owner: str, asked: str) -> str | None:
    match record:
        case Order(customer=holder) | Customer(id=holder) if holder != owner:
            return "another_owner"
        case Order() if asked and not same_number(asked, record.number):
            return "another_order"
        case Product() if asked and asked != record.id:
            return "another_product"
        case Coupon() if asked and asked.casefold() != record.code.casefold():
            return "another_coupon"
    return None


def _order_rules(order: Order) -> dict[str, bool]:
    travellers: list[Order | Parcel] = [order, *order.parcels]
    journeys: list[list[datetime]] = [
        list(filter(None, [order.placed_at, each.shipped_at, each.delivered_at]))
        for each in travellers
    ]
    past = [*(at for dates in journeys for at in dates), *(r.at for r in order.refunds if r.at)]
    payments = {payment.id for payment in order.payments}
    return {
        "dates_out_of_order": any(a > b + CLOCK_SLACK for d in journeys for a, b in pairwise(d)),
        "date_in_the_future": max(past) > timezone.now() + CLOCK_SLACK,
        "delivered_but_not_shipped": order.status is OrderStatus.PAID and bool(order.delivered_at),
        "discount_above_price": order.discount > order.goods + order.shipping
        or any(line.discount > line.price for line in order.lines),
        "line_discounts_above_the_total": sum(ln.discount for ln in order.lines) > order.discount,
        "line_taxes_above_the_total": sum(line.tax or 0 for line in order.lines) > order.tax,
        "refunded_more_than_paid": any(order.left_on(payment) < 0 for payment in order.payments),
        "refund_without_a_payment": any(refund.payment not in payments for refund in order.refunds),
        "claimed_more_than_bought": any(line.claimed > line.quantity for line in order.lines),
        "repeated_line": len({line.id for line in order.lines}) < len(order.lines),
        "order_without_items": not order.lines,
    }
