"""Answers a request that fails outside an API view, with a page or with the API's JSON."""

import logging
from decimal import DecimalException
from typing import Any

from django.core.exceptions import DisallowedHost
from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from config.http.error_pages import error_page
from orders.errors import Category, Refusal

log = logging.getLogger(__name__)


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
