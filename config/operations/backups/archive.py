"""A backup is a ZIP file of a manifest, every table's rows and the data folder's files."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from pydantic import ValidationError

from audit.backups import encryption, secrets
from audit.backups.manifest import BadBackup, Manifest
from audit.backups.removals import append_to_log, log_path
from audit.backups.tables import all_rows, layout_of, write_tables
from audit.models import Seal
from audit.privacy.hash_keys import hash_keys, write_hash_keys
from audit.trail.checkpoints import kept_path
from audit.trail.earlier_keys import is_trusted, trusted_signers
from config.keys import read_hash_keys
from escalations.staff.backups import accounts_with_two_step

MANIFEST = "counterhand.json"
PASSPHRASE = "COUNTERHAND_BACKUP_PASSPHRASE"
# What `zipfile` raises depends on which byte is wrong.
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def write_backup(path: Path, passphrase: str) -> tuple[Manifest, int]:
    """Safe beside a running server. Also returns the number of rows."""
    append_to_log()  # so that a restore can tell an empty log from a lost one
    # A draft only its owner can read, so that `path` never holds half a backup.
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-") as draft:
        stream = encryption.encrypting(draft, passphrase) if passphrase else nullcontext(draft)
        with stream as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = _describe(has_secrets=bool(passphrase))
            rows = _write_shop(archive, manifest)
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(path)
        Path(draft.name).touch()  # for the context manager to delete
    return manifest, rows


def _describe(*, has_secrets: bool) -> Manifest:
    signers, head = trusted_signers(), Seal.objects.order_by("pk").last()
    # A scheduled job easily lacks the server's environment, and then its keys are not the shop's.
    has_keys = head is None or is_trusted(head, signers)
    return Manifest(
        made_at=timezone.now(),
        tables=layout_of(),
        removals=log_path(),
        migrations=MigrationLoader(None).graph.leaf_nodes(),
        has_secrets=has_secrets,
        two_step=accounts_with_two_step(),
        signers=dict(signers) if has_keys else {},
        hash_keys=hash_keys() if has_keys else settings.HASH_KEYS,
    )


def _write_shop(archive: ZipFile, manifest: Manifest) -> int:
    # Before the rows, so that the trail in the backup reaches the checkpoint.
    _write_files(archive, [kept_path()])
    if manifest.has_secrets:
        _write_files(archive, [settings.DATA_DIR / name for name in secrets.FILES])
    rows = write_tables(archive, all_rows if manifest.has_secrets else secrets.rows_without_secrets)
    _write_files(archive, sorted(Path(settings.MEDIA_ROOT, "photos").rglob("*")))
    # Last, so that a ZIP file whose index has lost its end is refused.
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return rows


@contextmanager
def open_backup(path: Path, passphrase: str) -> Iterator[ZipFile]:
    """Yields the archive, once all of it has been read and found whole."""
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if encryption.is_encrypted(file):
            plain = stack.enter_context(TemporaryFile(dir=settings.DATA_DIR))
            _decrypt(file, plain, passphrase)
            file = plain
        try:
            archive = stack.enter_context(ZipFile(file))
            damaged = archive.testzip()
        except ZIP_ERRORS as error:
            raise BadBackup(f"It is damaged, or not a backup: {error}.") from error
        if damaged is not None:
            raise BadBackup(f"It is damaged, at {damaged}.")
        yield archive


def _decrypt(file: IO[bytes], into: IO[bytes], passphrase: str) -> None:
    if not passphrase:
        raise BadBackup(
            f"It is encrypted. Set {PASSPHRASE} to the passphrase that it was made with."
        )
    try:
        encryption.decrypt(file, into, passphrase)
    except encryption.WrongPassphrase as error:
        raise BadBackup(
            f"{PASSPHRASE} is not the passphrase that it was made with, or its first bytes are damaged."
        ) from error
    except encryption.DamagedFile as error:
        raise BadBackup("It is damaged, or was cut short. Try another copy.") from error


def read_manifest(archive: ZipFile) -> Manifest:
    try:
        return Manifest.model_validate_json(archive.read(MANIFEST))
    except (KeyError, ValidationError) as error:
        raise BadBackup("It is damaged, or was not made by `counterhand backup`.") from error


def load_files(archive: ZipFile, manifest: Manifest) -> None:
    """One that it replaces is set aside: an old secret key may still be needed for old seals."""
    names = archive.namelist()
    archive.extractall(settings.DATA_DIR, [name for name in names if name.startswith("uploads/")])
    for name in {*secrets.FILES, kept_path().name}.intersection(names):
        path, content = settings.DATA_DIR / name, archive.read(name)
        if path.exists() and path.read_bytes() != content:
            set_aside(path)
        path.touch(0o600)
        path.write_bytes(content)
    if read_hash_keys(settings.HASH_KEYS_FILE) not in ({}, manifest.hash_keys):
        set_aside(settings.HASH_KEYS_FILE)
    if manifest.hash_keys:
        write_hash_keys(manifest.hash_keys)


def set_aside(path: Path) -> None:
    path.replace(path.with_name(f"{path.name}.before-restore-{timezone.now():%Y%m%dT%H%M%S}"))


def _write_files(archive: ZipFile, paths: list[Path]) -> None:
    for path in filter(Path.is_file, paths):
        with suppress(FileNotFoundError):  # erased meanwhile
            archive.write(path, path.relative_to(settings.DATA_DIR))
