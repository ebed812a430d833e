"""Lets the trail verify after a restore that left its signing key behind.

The new key signs a statement of which public keys signed before it, and how far. Nobody can add
such a statement without the new key, and an earlier key can sign nothing past its last seal.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from audit.models import Event, Seal
from audit.trail.checkpoints import Hex, is_signed, own_public_keys, seal_statement, sign_statement
from audit.trail.events import SYSTEM, record

KEY_CHANGED = "trail.key_changed"

Signers = Mapping[str, int]  # each public key, and the last seal that it may sign


class KeyChange(BaseModel):
    signers: dict[Hex, int]
    seal: int
    digest: Hex
    signature: Hex = ""

    def statement(self) -> bytes:
        signers = json.dumps(self.signers, sort_keys=True, separators=(",", ":"))
        return f"counterhand-keys {self.seal} {self.digest} {signers}".encode()


def trusted_signers() -> Signers:
    earlier = {key: last for change in _key_changes() for key, last in change.signers.items()}
    own = dict.fromkeys(own_public_keys(), sys.maxsize)
    return own | earlier | own  # the shop's own come first, since they sign the most


def is_trusted(seal: Seal, signers: Signers) -> bool:
    statement, signature = seal_statement(seal), bytes(seal.signature)
    keys = (key for key, last in signers.items() if seal.pk <= last)
    return any(is_signed(statement, signature, key) for key in keys)


def accept_earlier(signers: Signers) -> list[str]:
    """Vouches for the trail as it stands, as signed by these. Returns those that were unknown."""
    head = Seal.objects.order_by("pk").last()
    if head is None or not (unknown := sorted(signers.keys() - trusted_signers().keys())):
        return []
    change = KeyChange(
        signers={key: min(last, head.pk) for key, last in signers.items()},
        seal=head.pk,
        digest=head.digest.hex(),
    )
    change.signature = sign_statement(change.statement()).hex()
    record(KEY_CHANGED, actor=SYSTEM, **change.model_dump())
    return unknown


def _key_changes() -> Iterator[KeyChange]:
    """Those that one of the shop's own keys signed, for this very chain."""
    events = Event.objects.filter(conversation=None, name=KEY_CHANGED).order_by("pk")
    for facts in events.values_list("data", flat=True):
        with suppress(ValidationError):
            change = KeyChange.model_validate(facts)
            signature = bytes.fromhex(change.signature)
            signed = any(is_signed(change.statement(), signature, k) for k in own_public_keys())
            link = Seal.objects.filter(pk=change.seal, digest=bytes.fromhex(change.digest))
            if signed and link.exists():
                yield change
