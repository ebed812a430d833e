"""Every API error has one shape: a code, a category, whether to retry, and a message."""

import logging
from collections.abc import Iterator
from decimal import DecimalException
from typing import Any

from django.core.exceptions import DisallowedHost, ObjectDoesNotExist
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from audit.database.storable import clean
from config.http.error_pages import error_page
from orders.errors import Category, Refusal

log = logging.getLogger(__name__)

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


class ErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """For a value that passed every check, and then did not fit a column or the calendar."""
        if not isinstance(error, DataError | DecimalException | OverflowError | UnicodeError):
            return None
        log.warning("A request held a value that is out of range", exc_info=error)
        message = _("A number, a date or a text in this request is out of range.")
        if _is_for_the_api(request):
            return _as_json(400, "OUT_OF_RANGE", message)
        return error_page(request, 400, message)

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        """Django answers a wrong method with an empty page. Signing in again can lead to one."""
        if response.status_code == 405 and not response.content:
            cause = _("Nothing was done. Open the page that you came from, and use its button.")
            response.content = error_page(request, 405, cause).content
        return response


# Error pages, for what fails outside an API view.


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_for_the_api(request):
        return _as_json(400, "INVALID", _("The request's host, headers or form cannot be used."))
    if isinstance(exception, DisallowedHost):
        cause = _(
            "If you run this server, set COUNTERHAND_URL to the address in the browser, "
            "and have your proxy pass the Host header."
        )
    else:
        cause = _("Its address or its form cannot be used. Nothing was changed.")
    return error_page(request, 400, cause)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    cause = _("Your role does not allow it, or this is a record that nobody can change.")
    return error_page(request, 403, cause)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """For a failed CSRF check. An honest person gets one by signing in again in another tab."""
    cause = _(
        "Nothing was changed. Open the page again, and send it once more. "
        "If this keeps happening, allow cookies for this site."
    )
    return error_page(request, 403, cause, _("This form is out of date"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_for_the_api(request):
        return _as_json(404, "NOT_FOUND", _("Not found."))
    if request.resolver_match and request.resolver_match.url_name == "create-owner":
        cause = _(
            "This link works once, and for a day. "
            "If there is no owner yet, restart the server for a new one."
        )
    else:
        cause = _("The address may be mistyped, or the link may have expired.")
    return error_page(request, 404, cause)


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_for_the_api(request):
        message = _("Something went wrong here. The server's log says what.")
        return _as_json(500, "SERVER_ERROR", message, Category.ANOMALY)
    return error_page(
        request, 500, _("Try again in a moment. The server's log says what happened.")
    )


def _is_for_the_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _as_json(
    status: int, code: str, message: str, category: Category = Category.VALIDATION
) -> HttpResponse:
    return JsonResponse(Refusal(code, message, category).as_data(), status=status)


def _sentences(data: Any, field: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for name, part in data.items():
            yield from _sentences(part, field if name in ("detail", "non_field_errors") else name)
    elif isinstance(data, list):
        for part in data:
            yield from _sentences(part, field)
    else:
        yield f"{field}: {data}" if field else str(data)
