"""Two-step sign-in: an account has one authenticator app at most."""

import re
import unicodedata

from axes.utils import reset
from django.contrib.auth.models import User
from django.db import transaction
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.trail.events import Actor, record
from escalations.staff.signin import recovery
from escalations.staff.signin.notices import announce
from escalations.staff.signin.sessions import end_sessions


def device_of(user: User) -> TOTPDevice | None:
    device: TOTPDevice | None = TOTPDevice.objects.filter(user=user, confirmed=True).first()
    return device


def find_draft(user: User, key: int | None) -> TOTPDevice | None:
    draft: TOTPDevice | None = TOTPDevice.objects.filter(user=user, confirmed=False, pk=key).first()
    return draft


@transaction.atomic
def new_draft(user: User, *, replacing: TOTPDevice | None) -> TOTPDevice | None:
    """Each has a key of its own, or whoever saw an earlier draft could make the account's codes.

    None if the account's app is no longer `replacing`.
    """
    _lock(user)
    if device_of(user) != replacing:
        return None
    TOTPDevice.objects.filter(user=user, confirmed=False).delete()
    draft: TOTPDevice = TOTPDevice.objects.create(user=user, name="app", confirmed=False)
    return draft


@transaction.atomic
def accepts(user: User, code: str) -> bool:
    """Whether this is a code from the account's app, or a recovery code. Either works once."""
    _lock(user)
    digits = _digits(code)
    if len(digits) != recovery.DIGITS:
        return (device := device_of(user)) is not None and bool(device.verify_token(digits))
    if right := recovery.spend_code(user, digits):
        announce("account.recovery_code_used", user, Actor.staff(user))
    return right


@transaction.atomic
def turn_on(*, user: User, draft: TOTPDevice, code: str, session: str | None) -> bool:
    """Makes the draft the account's only app, and `session` its only session."""
    _lock(user)
    current = find_draft(user, draft.pk)
    if current is None or not current.verify_token(_digits(code)):
        return False
    name = "account.two_step_moved" if device_of(user) else "account.two_step_on"
    TOTPDevice.objects.filter(user=user).exclude(pk=draft.pk).delete()
    TOTPDevice.objects.filter(pk=draft.pk).update(confirmed=True)
    recovery.forget_codes(user)
    end_sessions(user, keep=session)
    announce(name, user, Actor.staff(user))
    return True


@transaction.atomic
def turn_off(*, user: User, actor: Actor, session: str | None = None) -> None:
    """Also ends the account's sessions but `session`, since a lost phone may hold one."""
    _lock(user)
    if device_of(user):
        TOTPDevice.objects.filter(user=user).delete()
        recovery.forget_codes(user)
        end_sessions(user, keep=session)
        announce("account.two_step_off", user, actor)


@transaction.atomic
def unlock(*, user: User, actor: Actor) -> None:
    reset(username=user.username)
    for model in (TOTPDevice, StaticDevice):
        model.objects.filter(user=user).update(throttling_failure_count=0)
    record("account.unlocked", actor=actor, summary=user.username)


def _lock(user: User) -> None:
    """So that a code works once, guesses that race are all counted, and only one draft wins."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()


def _digits(code: str) -> str:
    return re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", code))
