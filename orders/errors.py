"""The one error type that stores, rules and the gate raise."""

from enum import StrEnum
from typing import Any

from django.utils.translation import gettext as _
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
        self.changed_nothing = not self.is_fault  # a store sets it on a fault, if it is certain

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


def unsupported(page: str = "") -> Refusal:
    """`page` is where the customer can do it themselves."""
    details = {"page": page} if page else {}
    message = _("I can't do that in this chat.")
    return Refusal("TOOL_DISABLED", message, Category.PERMISSION, **details)


def order_not_found(number: str) -> Refusal:
    message = _("I can't find order %(order)s on your account.") % {"order": number}
    return Refusal("ORDER_NOT_FOUND", message)


def quote_changed() -> Refusal:
    return Refusal("QUOTE_CHANGED", _("The price or the order changed in the meantime."))


def list_problems(error: ValidationError) -> list[str]:
    """Each as `orders[2].lines[0].quantity: what is wrong`."""
    problems = []
    for problem in error.errors(include_url=False):
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in problem["loc"])
        cause = problem["msg"]
        if problem["type"] == "string_pattern_mismatch" and "\x00" in str(problem["input"]):
            cause = "A NUL character cannot be stored"
        problems.append(f"{path.lstrip('.')}: {cause}" if path else cause)
    return problems


class BadImport(Exception):
    """Its message names the record that cannot be imported, and why."""


class BadAmount(BadImport):
    """The record is malformed, and not in conflict with another."""
