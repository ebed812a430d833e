"""The step between the right password and a session, for an account that must set up an app."""

import time

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from escalations.staff.signin.devices import device_of
from escalations.staff.signin.sessions import ENROLLING

SECONDS = 30 * 60


class EnrolmentNeeded(Exception):
    def __init__(self, user: User) -> None:
        self.user = user


def begin_enrolment(request: HttpRequest, user: User) -> None:
    """Nobody is signed in meanwhile, so no other page needs to know of this step."""
    request.session.flush()
    proof = user.get_session_auth_hash()
    request.session[ENROLLING] = {"account": user.pk, "proof": proof, "at": time.time()}


def who_is_enrolling(request: HttpRequest) -> User | None:
    """Nobody, if it took too long, the password has changed or the account has an app by now."""
    begun = request.session.get(ENROLLING)
    if not begun or abs(time.time() - begun["at"]) > SECONDS:
        return None
    user = User.objects.filter(pk=begun["account"], is_active=True, is_staff=True).first()
    if user is None or not constant_time_compare(begun["proof"], user.get_session_auth_hash()):
        return None
    return None if device_of(user) else user
