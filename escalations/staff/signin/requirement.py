"""Who must use two-step sign-in."""

from fnmatch import fnmatch
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User

# Any other permission needs two steps, so that a new one is covered without a thought.
READING = ["*.view_*", "escalations.see_quality", "compliance.export_customer"]


def is_public() -> bool:
    """Whether COUNTERHAND_URL names anything but this machine."""
    host = urlsplit(settings.PUBLIC_URL).hostname or "localhost"
    try:
        return not ip_address(host).is_loopback
    except ValueError:
        return host != "localhost" and not host.endswith(".localhost")


def needs_two_step(user: User) -> bool:
    return is_public() and not all(
        any(fnmatch(permission, pattern) for pattern in READING)
        for permission in user.get_all_permissions()
    )
