"""Sign-ins and passwords, for the trail."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.dispatch import receiver
from django.http import HttpRequest

from audit.trail.events import SYSTEM, Actor, record
from escalations.staff.passwords import password_changed
from escalations.staff.signin.notices import notices_for


def note_access(name: str, request: HttpRequest, user: User, **facts: Any) -> None:
    address = request.META.get("REMOTE_ADDR")
    record(name, actor=Actor.staff(user), personal=address and {"address": address}, **facts)


@receiver(signals.user_logged_in)
def signed_in(request: HttpRequest, user: User, **_rest: Any) -> None:
    for notice in notices_for(user) if user.is_superuser else ():
        messages.warning(request, notice, fail_silently=True)
    note_access("staff.signed_in", request, user, two_step=hasattr(user, "otp_device"))


@receiver(signals.user_logged_out)
def signed_out(request: HttpRequest, user: User | None, **_rest: Any) -> None:
    if user:
        note_access("staff.signed_out", request, user)


@receiver(signals.user_login_failed)
def refused(credentials: dict[str, Any], request: Any, **_rest: Any) -> None:
    """Runs after django-axes has counted it. Tries that it did not count would flood the trail."""
    # A name that is no account's may be a password in the wrong box.
    user = User.objects.filter(username=credentials.get("username")).first()
    if user and getattr(request, "axes_failures_since_start", None):
        name = "staff.locked_out" if request.axes_locked_out else "staff.sign_in_refused"
        note_access(name, request, user)


@receiver(password_changed)
def note_password(user: User, **_rest: Any) -> None:
    if user.has_usable_password():
        record("account.password_changed", actor=SYSTEM, summary=user.username)
