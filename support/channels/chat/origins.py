import re
from typing import Any

from corsheaders.signals import check_request_enabled
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host

from support.models import WidgetSettings


def is_own_origin(origin: str, host: str) -> bool:
    named = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin == settings.PUBLIC_URL or (named and origin.partition("://")[2] == host)


def may_show_chat(origin: str | None, host: str) -> bool:
    """Only browsers send an origin. Other clients have their token to vouch for them."""
    return origin is None or is_own_origin(origin, host) or WidgetSettings.load().allows(origin)


@receiver(check_request_enabled)
def let_browser_read(request: HttpRequest, **_rest: Any) -> bool:
    """The views enforce the allow-list, so that a site that is not on it can read why.

    No cookie counts on these paths. And this runs on the event loop, which must not query.
    """
    return bool(re.match(settings.CORS_URLS_REGEX, request.path_info))
