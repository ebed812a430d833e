"""Keeps a shop from losing its last owner who can sign in."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext as _

OWNER_FLAGS = ["is_active", "is_staff", "is_superuser"]


def owners() -> QuerySet[User]:
    return User.objects.filter(**dict.fromkeys(OWNER_FLAGS, True))


def object_to_losing(users: Iterable[User]) -> str | None:
    """Why these accounts must stay owners, if so. Hold `Policy.lock` until the change commits."""
    everyone, leaving = list(owners()), {user.pk for user in users}
    # An owner without a password cannot sign in, so is no stand-in for one who can.
    able = [owner for owner in everyone if owner.has_usable_password()] or everyone
    if not able or any(owner.pk not in leaving for owner in able):
        return None
    text = _("Without %(names)s, no owner could sign in. Make someone else an owner first.")
    return text % {"names": ", ".join(sorted(f"“{owner.username}”" for owner in able))}
