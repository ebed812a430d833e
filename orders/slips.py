"""The link to a return slip. It is signed, so that a code cannot be guessed into a page."""

from django.conf import settings
from django.core.signing import BadSignature
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import urlsafe_base64_encode

from audit.privacy.hash_keys import Purpose, keyed_hash


def slip_url(code: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse('return-slip', args=[_sign(code)])}"


def code_in(signed: str) -> str:
    code = signed.rpartition(":")[0]
    if not constant_time_compare(signed, _sign(code)):
        raise BadSignature
    return code


def _sign(code: str) -> str:
    """Not with the secret key, so that a link which was sent still opens after a restore."""
    return f"{code}:{urlsafe_base64_encode(keyed_hash(Purpose.SLIP, code))}"
