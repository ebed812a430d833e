"""Checks a tool's result before any model or customer sees it."""

from typing import Any, TypeVar

from pydantic import ValidationError

from orders.errors import Category, Refusal, list_problems
from orders.rules.consistency import require_sound, same_number
from orders.writes import Quote, Receipt
from support.tools.declaration import Tool
from support.tools.hooks import Call

R = TypeVar("R")

RANGE_ERRORS = ("greater_than", "less_than", "decimal_max", "decimal_whole")


def malformed(error: ValidationError) -> Refusal:
    out_of_range = all(problem["type"].startswith(RANGE_ERRORS) for problem in error.errors())
    rule = "range" if out_of_range else "schema"
    return Refusal(rule, "; ".join(list_problems(error)[:5]), Category.ANOMALY)


def check_result(tool: Tool[Any, R], call: Call, result: Any) -> R:
    if result is None:
        raise Refusal("false_empty", f"{tool.name} returned nothing.", Category.ANOMALY)
    try:
        checked = tool.result_type.validate_python(result)
    except ValidationError as error:
        raise malformed(error) from error
    asked = getattr(call.arguments, "order", "") or getattr(call.arguments, "product", "")
    for record in checked if isinstance(checked, list) else [checked]:
        require_sound(record, owner=call.customer, asked=asked)
    if isinstance(checked, Receipt) and call.quote:
        check_receipt(checked, call.quote)
    return checked


def check_receipt(receipt: Receipt, quote: Quote) -> None:
    if quote.order and receipt.order and not same_number(quote.order, receipt.order):
        message = f"The receipt for order {quote.order} names another order."
        raise Refusal("another_order", message, Category.ANOMALY, result=receipt)
