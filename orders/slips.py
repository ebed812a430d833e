"""The link to a return slip. It is signed, so that a code cannot be guessed into a page."""

from django.conf import settings
from django.core.signing import Signer
from django.urls import reverse

SALT = "orders.slips"


def slip_url(code: str) -> str:
    path = reverse("return-slip", args=[Signer(salt=SALT).sign(code)])
    return f"{settings.PUBLIC_URL}{path}"


def code_in(signed: str) -> str:
    return Signer(salt=SALT).unsign(signed)
