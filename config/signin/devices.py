"""Two-step sign-in: an account has one authenticator app at most."""

from axes.utils import reset
from django.contrib.auth.models import User
from django.db import transaction
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.trail import Actor, record


def device_of(user: User) -> TOTPDevice | None:
    device: TOTPDevice | None = TOTPDevice.objects.filter(user=user, confirmed=True).first()
    return device


def device_to_set_up(user: User) -> TOTPDevice:
    drafts = TOTPDevice.objects.filter(user=user, confirmed=False)
    return drafts.first() or TOTPDevice.objects.create(user=user, name="app", confirmed=False)


@transaction.atomic
def accepts(device: TOTPDevice, code: str) -> bool:
    """Under a lock, so that a code works once, and guesses that race are all counted."""
    locked = TOTPDevice.objects.select_for_update().get(pk=device.pk)
    return bool(locked.verify_token(code.replace(" ", "")))


@transaction.atomic
def turn_on(*, user: User, code: str) -> bool:
    if right := accepts(device := device_to_set_up(user), code):
        TOTPDevice.objects.filter(pk=device.pk).update(confirmed=True)
        record("account.two_step_on", actor=Actor.staff(user), summary=user.username)
    return right


@transaction.atomic
def turn_off(*, user: User, actor: Actor) -> None:
    if device_of(user):
        TOTPDevice.objects.filter(user=user).delete()
        record("account.two_step_off", actor=actor, summary=user.username)


@transaction.atomic
def unlock(*, user: User, actor: Actor) -> None:
    reset(username=user.username)
    TOTPDevice.objects.filter(user=user).update(throttling_failure_count=0)
    record("account.unlocked", actor=actor, summary=user.username)
