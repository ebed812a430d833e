"""Checks a tool's result before any model or customer sees it."""

from typing import Any, TypeVar, cast

from pydantic import ValidationError

from orders.errors import Category, Refusal, list_problems
from orders.order_list import Listing, check_listing
from orders.rules.consistency import require_sound, same_number
from orders.writes import Quote, Receipt
from support.tools.declaration import Tool
from support.tools.hooks import Call

R = TypeVar("R")

RANGE_ERRORS = ("greater_than", "less_than", "decimal_max", "decimal_whole")


def malformed(error: ValidationError) -> Refusal:
    problems = error.errors()
    out_of_range = all(problem["type"].startswith(RANGE_ERRORS) for problem in problems)
    rule = "range" if out_of_range else "schema"
    # For staff. It stays out of the message, which Claude reads to write their brief.
    received = [repr(problem["input"])[:200] for problem in problems[:5]]
    return Refusal(rule, "; ".join(list_problems(error)[:5]), Category.ANOMALY, received=received)


def check_result(tool: Tool[Any, R], call: Call, result: Any) -> R:
    if result is None:
        raise Refusal("false_empty", f"{tool.name} returned nothing.", Category.ANOMALY)
    try:
        if tool.result == Listing and isinstance(result, list):
            return cast(R, check_listing(result, call.customer))
        checked = tool.result_type.validate_python(result)
    except ValidationError as error:
        raise malformed(error) from error
    asked = getattr(call.arguments, "order", "") or getattr(call.arguments, "product", "")
    require_sound(checked, owner=call.customer, asked=asked)
    if isinstance(checked, Receipt) and call.quote:
        check_receipt(checked, call.quote)
    return checked


def check_receipt(receipt: Receipt, quote: Quote) -> None:
    """Refuse a receipt that does not fit its quote, which says what fields it must have."""
    opens_return, both = quote.when == "on_receipt", bool(quote.order and receipt.order)
    broken = {
        "another_order": both and not same_number(quote.order, receipt.order),
        "unexpected_return": bool(receipt.return_code) and not opens_return,
        "return_without_a_code": opens_return and not (receipt.return_code or receipt.by_staff),
        "charge_without_an_order": bool(quote.charges) and not (quote.order or receipt.order),
    }
    if rule := next((rule for rule, is_broken in broken.items() if is_broken), None):
        message = f"The store's receipt breaks the rule {rule}."
        raise Refusal(rule, message, Category.ANOMALY, result=receipt)
