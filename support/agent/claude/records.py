"""Records as Claude is shown them: all that the customer may see, and nothing that they may not."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from django.utils import timezone
from pydantic_core import to_jsonable_python

from orders.labels import status_in_words
from orders.order_list import WithheldOrder
from orders.records import Cart, Customer, Line, Order, Product
from orders.rules.delivered import arrived_at
from orders.rules.shares import paid_for
from orders.rules.shopping import add_up
from support.agent.claude.client import as_data
from support.models import Policy
from support.workflows.cards import product_url

PAGE = 12_000  # characters
LONGEST_TEXT = 4000

Data = dict[str, Any]


def show(record: object, policy: Policy, *, reviews: bool = False) -> Any:
    """Return any tool's result as plain data."""
    match record:
        case list():
            return [show(each, policy) for each in record]
        case Order():
            return tidy(_order(record, policy))
        case WithheldOrder():
            return {"number": record.number, "note": "Only staff can look at this order."}
        case Product():
            return tidy(_product(record, reviews=reviews))
        case Customer():
            return tidy(_customer(record))
        case Cart():
            return tidy(_cart(record))
    return tidy(record)


def order_in_brief(order: Order) -> Data:
    titles = list(dict.fromkeys(line.title for line in order.lines))
    facts = {"number": order.number, "status": status_in_words(order), "placed": order.placed_at}
    brief: Data = tidy(facts | {"total": order.total, "items": titles[:20], "in_brief": True})
    return brief


def tidy(value: Any) -> Any:
    """Leave out what is empty, and write each moment as the shop's day, with its weekday."""
    match value:
        case datetime():
            return f"{timezone.localdate(value):%F %a}"
        case dict():
            return {
                key: tidy(part) for key, part in value.items() if part not in (None, "", [], {})
            }
        case list():
            return [tidy(part) for part in value]
        case str():
            return value if len(value) <= LONGEST_TEXT else f"{value[:LONGEST_TEXT]}…"
    return tidy(value.model_dump()) if hasattr(value, "model_dump") else to_jsonable_python(value)


def page_of(data: Any, number: int) -> Data:
    """Return the data, with its longest list cut into pages if the whole is too long."""
    whole = {"data": data}
    longest = max(_lists(whole), key=lambda each: len(as_data(each)), default=None)
    if longest is None or len(as_data(whole)) <= PAGE:
        return whole
    pages: list[list[Any]] = [[]]
    size = 0
    for part in longest:
        if (size := size + len(as_data(part))) > PAGE and pages[-1]:
            pages.append([])
            size = len(as_data(part))
        pages[-1].append(part)
    number = min(max(number, 1), len(pages))
    longest[:] = pages[number - 1]
    return whole | {"page": number, "pages": len(pages)}


def _lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list) and value[1:]:
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _lists(part)


def _order(order: Order, policy: Policy) -> Data:
    return {
        "number": order.number,
        "other_numbers": order.aliases,
        "status": status_in_words(order),
        "payment_state": order.payment_state,
        "known_as_of": order.as_of,
        "placed": order.placed_at,
        "shipped": order.shipped_at,
        "promised": order.promised_at,
        "delivered": order.delivered_at,
        "address": order.address and str(order.address),
        "lines": [_line(order, line, policy) for line in order.lines],
        "parcels": [each.model_dump(exclude_defaults=True) for each in order.parcels],
        "currency": order.currency,
        **{name: getattr(order, name) or None for name in ("shipping", "tax", "discount", "held")},
        "coupon": order.coupon,
        "total": order.total,
        "paid_with": [{"method": each.label, "amount": each.amount} for each in order.payments],
        "refunds": [each.model_dump(exclude={"payment", "for_no_item"}) for each in order.refunds],
        "returns": order.returns,
    }


def _line(order: Order, line: Line, policy: Policy) -> Data:
    arrived, paid = arrived_at(order, line), paid_for(order, line)
    return {
        "line": line.id,
        **line.model_dump(include={"title", "options", "product", "sku", "quantity", "unit_price"}),
        "paid_in_all": paid if paid != line.unit_price else None,
        "refunded_or_sent_back": line.claimed or None,
        "is_a_replacement": line.inherited is not None or None,
        "needs_no_shipping": not line.requires_shipping or None,
        "final_sale": not line.returnable or None,
        "return_by": arrived and arrived + timedelta(days=policy.return_window_days),
    }


def _product(product: Product, *, reviews: bool) -> Data:
    ratings = [review.rating for review in product.reviews]
    variants = [
        each.model_dump(include={"sku", "options", "price"}) | {"in_stock": each.covers(1)}
        for each in product.variants
    ]
    return {
        **product.model_dump(
            include={"id", "title", "description", "category", "specs", "currency"}
        ),
        "link": product_url(product),
        "final_sale": not product.returnable or None,
        "variants_in_stock": sum(each.covers(1) for each in product.variants),
        "variants": variants,
        "rating": ratings and {"mean": round(fmean(ratings), 1), "count": len(ratings)},
        "reviews": product.reviews if reviews else None,
    }


def _customer(customer: Customer) -> Data:
    # A method goes by its place, because a gift card's id can be its code.
    methods = [
        {"number": number, "label": each.label, "balance": each.balance}
        for number, each in enumerate(customer.payment_methods, 1)
    ]
    return customer.model_dump(include={"name", "email", "phone", "tier"}) | {
        "default_address": customer.address and str(customer.address),
        "payment_methods": methods,
    }


def _cart(cart: Cart) -> Data:
    goods = {"title", "options", "product", "sku", "price", "quantity"}
    totals = add_up(cart) if cart.lines else None
    return {
        "lines": [each.model_dump(include=goods) for each in cart.lines],
        "wishlist": [each.model_dump(include=goods) for each in cart.wishlist],
        "coupon": cart.coupon and cart.coupon.code,
        "totals": totals and totals.model_dump() | {"total": totals.total},
    }
