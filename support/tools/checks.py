"""Checks a tool's result before any model or customer sees it."""

from typing import Any, TypeVar

from pydantic import ValidationError

from orders.errors import Category, Refusal, list_problems
from orders.records import Customer, Order
from orders.rules.consistency import find_contradiction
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
    for record in checked if isinstance(checked, list) else [checked]:
        if rule := _contradiction(call, record):
            message = f"The result of {tool.name} breaks the rule {rule}."
            raise Refusal(rule, message, Category.ANOMALY, result=record)
    return checked


def _contradiction(call: Call, record: object) -> str | None:
    if isinstance(record, Customer) and record.id != call.customer:
        return "another_owner"
    if not isinstance(record, Order):
        return None
    if record.customer != call.customer:
        return "another_owner"
    asked = getattr(call.arguments, "order", record.number)
    if asked.lstrip("#").upper() != record.number.lstrip("#").upper():
        return "another_order"
    return find_contradiction(record)
