"""What a person sees in place of a page: what went wrong, and where to go from here."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

CUSTOMER_PAGES = ("/chat/", "/returns/")
REFUSED = _("This request was refused")
TITLES = {
    403: _("You are not allowed to do this"),
    404: _("There is no page here"),
    405: _("This address cannot be used that way"),
    413: _("That is too large to send"),
    500: _("Something went wrong here"),
    503: _("We are busy just now"),
}


def error_page(request: HttpRequest, status: int, cause: str, title: str = "") -> HttpResponse:
    """Reads neither the database nor the session, since either may be what failed."""
    came_from = request.headers.get("Referer", "") if request.method == "POST" else ""
    text = write_error_page(status, cause, title, path=request.path, came_from=came_from)
    return HttpResponse(text, status=status)


def write_error_page(status: int, cause: str, title: str = "", *, path: str, came_from: str) -> str:
    context = {
        "title": title or TITLES.get(status, REFUSED),
        "cause": cause,
        "in_admin": path.startswith("/admin/"),
        "for_customer": path.startswith(CUSTOMER_PAGES),
        "in_demo": settings.DEMO,
        "back": _on_this_server(came_from),
    }
    return render_to_string("error.html", context)


def _on_this_server(url: str) -> str:
    """Keep only the path and the query, so that the link cannot lead to another site."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    path = "/" + parts.path.lstrip("/\\")
    return "" if path == "/" else parts._replace(scheme="", netloc="", path=path).geturl()
