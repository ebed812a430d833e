"""Encrypts a backup under a passphrase, as a stream.

The file is `MAGIC`, a salt, and then a Cobblestone-256 message whose key comes from Argon2id.
Other parameters would need another `MAGIC`, because every backup must go on opening.
"""

import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from io import RawIOBase
from typing import IO, Any

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

MAGIC = b"counterhand encrypted backup 1\n"
SALT = 16
HEADER = 56  # of a Cobblestone message: enough to tell whether the key is right
CHUNK = 1024**2


class WrongPassphrase(Exception):
    pass


class DamagedFile(Exception):
    pass


@contextmanager
def encrypting(file: IO[bytes], passphrase: str) -> Iterator[Any]:
    """Yields a stream that writes to `file`, encrypted."""
    salt = secrets.token_bytes(SALT)
    encryptor = Cobblestone256Encryptor(_key(passphrase, salt), MAGIC)

    class Stream(RawIOBase):
        def write(self, data: Any) -> int:
            file.write(encryptor.update(data))
            return len(data)

    file.write(MAGIC + salt)
    yield Stream()
    file.write(encryptor.finalize())


def is_encrypted(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(len(MAGIC)) == MAGIC


def decrypt(file: IO[bytes], into: IO[bytes], passphrase: str) -> None:
    file.seek(len(MAGIC))
    if len(salt := file.read(SALT)) < SALT:
        raise DamagedFile
    decryptor = Cobblestone256Decryptor(_key(passphrase, salt), MAGIC)
    try:
        into.write(decryptor.update(file.read(HEADER)))
    except InvalidTag as error:
        raise WrongPassphrase from error
    try:
        while chunk := file.read(CHUNK):
            into.write(decryptor.update(chunk))
        into.write(decryptor.finalize())
    except InvalidTag as error:
        raise DamagedFile from error


def _key(passphrase: str, salt: bytes) -> bytes:
    # Keyboards differ in how they spell an accent. The costs are RFC 9106's second choice.
    spelled = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    stretcher = Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=64 * 1024)
    return stretcher.derive(spelled)
