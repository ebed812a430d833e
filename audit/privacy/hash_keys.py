"""Keyed hashes whose values outlive the secret key: guests' ids, addresses and return slips' links.

Each key starts as a one-way hash of a secret, so it cannot sign for a customer, for staff or for the
trail. It is then kept in a file, and goes into every backup.
"""

import hashlib
import hmac
import json
from enum import StrEnum

from django.conf import settings

from audit.models import Event, Seal
from audit.trail.checkpoints import replace_file, signer_of


class Purpose(StrEnum):
    """The values are salts. To change one would change every hash of a shop that has no file yet."""

    GUEST = "orders.guest"
    ADDRESS = "support.address"
    SLIP = "orders.slipssigner"


def keyed_hash(purpose: Purpose, text: str) -> bytes:
    return hmac.digest(bytes.fromhex(_key(purpose)), text.encode(), "sha256")


def hash_keys() -> dict[str, str]:
    return {purpose.value: _key(purpose) for purpose in Purpose}


def keep_hash_keys() -> None:
    """Writes the keys down once the shop has begun, if this process has the shop's own secrets.

    A command that lacks the server's environment would otherwise fix the wrong keys for good.
    """
    if settings.HASH_KEYS_FILE.exists() or not Event.objects.exists():
        return
    first = Seal.objects.order_by("pk").first()
    if first is None or signer_of(first):
        write_hash_keys(hash_keys())


def write_hash_keys(keys: dict[str, str]) -> None:
    settings.HASH_KEYS_FILE.parent.mkdir(parents=True, exist_ok=True)
    replace_file(settings.HASH_KEYS_FILE, json.dumps(keys))


def _key(purpose: Purpose) -> str:
    secret = settings.AUDIT_KEYS[-1] if purpose is Purpose.GUEST else settings.SECRET_KEY
    kept: str | None = settings.HASH_KEYS.get(purpose)
    return kept or hashlib.sha256(f"{purpose}{secret}".encode()).hexdigest()
