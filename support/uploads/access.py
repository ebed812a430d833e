from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, parse_cookie

IMPORT = "orders.change_shop"


def may_import(user: User | AnonymousUser) -> bool:
    return user.is_staff and user.has_perm(IMPORT)


def session_may_import(cookie: str) -> bool:
    """From the Cookie header alone, which arrives before the body does."""
    request = HttpRequest()
    key = parse_cookie(cookie).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return may_import(get_user(request))
