"""The one error type that stores, rules and the gate raise."""

from enum import StrEnum
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python


class Category(StrEnum):
    VALIDATION = "validation"
    PERMISSION = "permission"
    BUSINESS = "business"
    LIMIT = "limit"
    TRANSIENT = "transient"
    ANOMALY = "anomaly"


class Refusal(Exception):
    """`message` is fit to show a customer, unless the category is transient or anomaly."""

    def __init__(
        self, code: str, message: str, category: Category = Category.BUSINESS, **details: Any
    ) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.category = category
        self.details = details
        self.recorded = False  # in the audit trail

    @property
    def retryable(self) -> bool:
        return self.category is Category.TRANSIENT

    @property
    def is_fault(self) -> bool:
        """Something is broken, as opposed to not allowed."""
        return self.category in (Category.TRANSIENT, Category.ANOMALY)

    def as_data(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "category": self.category.value,
            "retryable": self.retryable,
            "message": self.message,
            "details": to_jsonable_python(self.details),
        }


def list_problems(error: ValidationError) -> list[str]:
    """Each as `orders[2].lines[0].quantity: what is wrong`."""
    problems = []
    for problem in error.errors(include_url=False):
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in problem["loc"])
        cause = problem["msg"]
        if problem["type"] == "string_pattern_mismatch" and "\x00" in problem["input"]:
            cause = "A NUL character cannot be stored"
        problems.append(f"{path.lstrip('.')}: {cause}" if path else cause)
    return problems
