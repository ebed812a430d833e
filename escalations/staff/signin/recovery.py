"""Recovery codes: each stands in for the authenticator app once. Only their hashes are stored."""

import hashlib
from base64 import b64encode
from textwrap import wrap

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import get_random_string
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken

from audit.trail.events import Actor, record

COUNT = 10
DIGITS = 20  # only digits, because a phone shows its number pad for the code


@transaction.atomic
def issue_codes(user: User) -> list[str]:
    """The codes that the account had before stop working."""
    forget_codes(user)
    device = StaticDevice.objects.create(user=user, name="recovery")
    codes = [get_random_string(DIGITS, "0123456789") for _ in range(COUNT)]
    StaticToken.objects.bulk_create(StaticToken(device=device, token=_hash(c)) for c in codes)
    record("account.recovery_codes_made", actor=Actor.staff(user), summary=user.username)
    return ["-".join(wrap(code, 5)) for code in codes]


def forget_codes(user: User) -> None:
    StaticDevice.objects.filter(user=user).delete()


def codes_left(user: User) -> int:
    return int(StaticToken.objects.filter(device__user=user).count())


@transaction.atomic
def spend_code(user: User, digits: str) -> bool:
    device = StaticDevice.objects.select_for_update().filter(user=user).first()
    return device is not None and bool(device.verify_token(_hash(digits)))


def _hash(digits: str) -> str:
    """As much of it as django-otp's column holds."""
    return b64encode(hashlib.sha256(digits.encode()).digest()[:12]).decode()
