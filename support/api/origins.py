from django.conf import settings
from django.http.request import split_domain_port, validate_host

from support.models import WidgetSettings


def is_own_origin(origin: str, host: str) -> bool:
    named = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin == settings.PUBLIC_URL or (named and origin.partition("://")[2] == host)


def may_show_chat(origin: str | None, host: str) -> bool:
    """Only browsers send an origin. Other clients have their token to vouch for them."""
    return origin is None or is_own_origin(origin, host) or WidgetSettings.load().allows(origin)
