"""Keyed hashes whose values outlive the secret key: guests' ids, addresses and return slips' links.

Each key starts as a one-way hash of a secret, so it cannot sign for a customer, for staff or for the
trail. It is then kept in a file, and goes into every backup.
"""

import hashlib
import hmac
from enum import StrEnum

from django.conf import settings


class Purpose(StrEnum):
    """The values are salts. To change one would change every hash of a shop that has no file yet."""

    GUEST = "orders.guest"
    ADDRESS = "support.address"
    SLIP = "orders.slipssigner"


def keyed_hash(purpose: Purpose, text: str) -> bytes:
    return hmac.digest(bytes.fromhex(_key(purpose)), text.encode(), "sha256")


def _key(purpose: Purpose) -> str:
    secret = settings.AUDIT_KEYS[-1] if purpose is Purpose.GUEST else settings.SECRET_KEY
    return hashlib.sha256(f"{purpose}{secret}".encode()).hexdigest()
