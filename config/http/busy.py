"""Answers "try again" to a flood of messages, or when the database is locked or away."""

import logging
import re
import threading
from typing import Any

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from config.http.error_pages import error_page
from escalations.staff.repeated_forms import RepeatMiddleware
from orders.errors import Category, Refusal

log = logging.getLogger(__name__)

RETRY = {"Retry-After": "5"}
MESSAGES = re.compile(r"/api/v1/conversations/[^/]+/messages/")
AT_ONCE, PATIENCE = 4, 5  # requests, and seconds

_door = threading.Semaphore(AT_ONCE)


class BusyMiddleware(MiddlewareMixin):
    """On SQLite, a large import holds the write lock for longer than a request waits."""

    # As the innermost, this makes all the middleware around it run in one visit to the request's
    # thread. Otherwise each crosses over from the event loop twice, which doubles a request's cost.
    async_capable = False

    def __call__(self, request: HttpRequest) -> Any:
        """Few messages are taken in at a time, which leaves room for buttons, sockets and staff."""
        if request.method != "POST" or not MESSAGES.fullmatch(request.path):
            return super().__call__(request)
        if not _door.acquire(timeout=PATIENCE):
            return _turn_away(request, "BUSY", _("We're busy just now. Please bear with us."))
        try:
            return super().__call__(request)
        finally:
            _door.release()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _database_busy(request, error) if isinstance(error, OperationalError) else None


class RepeatUnlessBusyMiddleware(RepeatMiddleware):
    """Guards against repeated forms. Its own queries fail where no `process_exception` sees them."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return super().__call__(request)
        except OperationalError as error:
            return _database_busy(request, error)


def _database_busy(request: HttpRequest, error: OperationalError) -> HttpResponse:
    log.warning("A request was turned away", exc_info=error)
    message = _("The database is busy or cannot be reached. Try again in a moment.")
    return _turn_away(request, "DATABASE_BUSY", message)


def _turn_away(request: HttpRequest, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        refusal = Refusal(code, message, Category.TRANSIENT)
        return JsonResponse(refusal.as_data(), status=503, headers=RETRY)
    return HttpResponse(error_page(request, 503, message).content, status=503, headers=RETRY)
