"""A database that is locked or away gets an answer that says to try again."""

import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from orders.errors import Category, Refusal

log = logging.getLogger(__name__)

RETRY = {"Retry-After": "5"}


class BusyMiddleware(MiddlewareMixin):
    """On SQLite, a large import holds the write lock for longer than a request waits."""

    # As the innermost, this makes all the middleware around it run in one visit to the request's
    # thread. Otherwise each crosses over from the event loop twice, which doubles a request's cost.
    async_capable = False

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError):
            return None
        log.warning("A request was turned away", exc_info=error)
        message = _("The database is busy or cannot be reached. Try again in a moment.")
        refusal = Refusal("DATABASE_BUSY", message, Category.TRANSIENT)
        if request.path.startswith("/api/"):
            return JsonResponse(refusal.as_data(), status=503, headers=RETRY)
        return HttpResponse(message, "text/plain; charset=utf-8", 503, headers=RETRY)
