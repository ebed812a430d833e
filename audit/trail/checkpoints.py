"""A checkpoint is a seal as it is kept outside the database, signed with Ed25519."""

import os
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils.crypto import salted_hmac
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from audit.models import Seal
from audit.trail.chain import write_time

Hex = Annotated[str, Field(pattern=r"^([0-9a-f]{2})*$")]


class BadCheckpoint(Exception):
    pass


class Checkpoint(BaseModel):
    seal: int
    last_event: int
    at: AwareDatetime
    digest: Hex
    signature: Hex
    public_key: Hex

    @classmethod
    def of(cls, seal: Seal) -> Self:
        return cls(
            seal=seal.pk,
            last_event=seal.last_event,
            at=seal.at,
            digest=seal.digest.hex(),
            signature=seal.signature.hex(),
            public_key=signer_of(seal) or own_public_keys()[0],
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise BadCheckpoint(f"{path} cannot be read: {error.strerror}.") from error
        except ValidationError as error:
            raise BadCheckpoint(f"{path} is not a checkpoint of the audit trail.") from error

    def is_in_chain(self) -> bool:
        digests = Seal.objects.filter(pk=self.seal).values_list("digest", flat=True)
        return [digest.hex() for digest in digests] == [self.digest]


def sign(number: int, last_event: int, at: datetime, digest: bytes) -> bytes:
    return sign_statement(_statement(number, last_event, at, digest))


def sign_statement(statement: bytes) -> bytes:
    return _keys()[0].sign(statement)


def own_public_keys() -> list[str]:
    return [key.public_key().public_bytes_raw().hex() for key in _keys()]


def is_signed(statement: bytes, signature: bytes, public_key: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(signature, statement)
    except InvalidSignature:
        return False
    return True


def signer_of(seal: Seal) -> str | None:
    """The public key that signed it, if that is one of the shop's own."""
    statement, signature = seal_statement(seal), bytes(seal.signature)
    return next((key for key in own_public_keys() if is_signed(statement, signature, key)), None)


def seal_statement(seal: Seal) -> bytes:
    return _statement(seal.pk, seal.last_event, seal.at, bytes(seal.digest))


def kept_path() -> Path:
    return Path(settings.DATA_DIR, "audit-checkpoint.json")


def keep(seal: Seal) -> None:
    """Keeps the newest checkpoint in the data folder, where it shows that an end was cut off."""
    path = kept_path()
    with suppress(BadCheckpoint):
        # One that the chain no longer holds is evidence, and must not be overwritten.
        if (kept := Checkpoint.read(path)).seal >= seal.pk or not kept.is_in_chain():
            return
    replace_file(path, Checkpoint.of(seal).model_dump_json())


def replace_file(path: Path, text: str) -> None:
    """In one step, so that a crash leaves the old text or the new."""
    with NamedTemporaryFile("w", dir=path.parent, prefix=f".{path.stem}-", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def _statement(number: int, last_event: int, at: datetime, digest: bytes) -> bytes:
    return f"counterhand-seal {number} {last_event} {write_time(at)} {digest.hex()}".encode()


def _keys() -> list[Ed25519PrivateKey]:
    """The first one signs. The others signed in the past."""
    return [_derive(secret) for secret in settings.AUDIT_KEYS]


@cache
def _derive(secret: str) -> Ed25519PrivateKey:
    seed = salted_hmac("audit.seal", "", secret, algorithm="sha256").digest()
    return Ed25519PrivateKey.from_private_bytes(seed)
