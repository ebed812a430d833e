"""Gives every API error one shape: a code, a category, whether to retry, and a message."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from audit.database.storable import clean
from orders.errors import Category, Refusal

STATUS = {
    Category.VALIDATION: 400,
    Category.PERMISSION: 403,
    Category.BUSINESS: 409,
    Category.LIMIT: 429,
    Category.ANOMALY: 502,
    Category.TRANSIENT: 503,
}


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RecursionError):
        error = ParseError("The JSON is nested too deeply.")
    if isinstance(error, Refusal):
        status = 401 if error.code.startswith("IDENTITY_") else STATUS[error.category]
        return Response(clean(error.as_data()), status)  # it may quote what was sent
    response = exception_handler(
        Http404() if isinstance(error, ObjectDoesNotExist) else error, context
    )
    if response is not None:
        category = (
            Category.PERMISSION if response.status_code in (401, 403) else Category.VALIDATION
        )
        code = getattr(error, "default_code", "not_found").upper()
        message = clean(" ".join(_sentences(response.data)))
        response.data = Refusal(code, message, category).as_data()
    return response


def describe_errors(result: dict[str, Any], **_rest: Any) -> dict[str, Any]:
    """Adds that shape to every operation of the OpenAPI schema."""
    fields = {
        "code": {"type": "string"},
        "category": {"type": "string", "enum": [category.value for category in Category]},
        "retryable": {"type": "boolean"},
        "message": {"type": "string"},
        "details": {"type": "object"},
    }
    shape = {"type": "object", "properties": fields, "required": list(fields)}
    result["components"]["schemas"]["Error"] = shape
    for operations in result["paths"].values():
        for operation in operations.values():
            content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
            operation["responses"]["default"] = {"description": "An error.", "content": content}
    return result


def _sentences(data: Any, field: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for name, part in data.items():
            yield from _sentences(part, field if name in ("detail", "non_field_errors") else name)
    elif isinstance(data, list):
        for part in data:
            yield from _sentences(part, field)
    else:
        yield f"{field}: {data}" if field else str(data)
