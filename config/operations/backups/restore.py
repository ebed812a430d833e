"""A restored shop has forgotten what happened since its backup, and money may have moved meanwhile."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError, transaction
from django.db.models import Max

from audit.backups.manifest import BadBackup, Manifest
from audit.backups.registry import STEPS, Report
from audit.backups.removals import Removal, append_to_log, log_path, read_log
from audit.backups.tables import load_tables
from audit.backups.upgrades import current_tables
from audit.models import Event
from audit.trail.checkpoints import BadCheckpoint, Checkpoint, kept_path
from audit.trail.earlier_keys import accept_earlier
from audit.trail.events import SYSTEM, record
from config.keys import signing_secrets
from config.operations.backups.archive import load_files, open_backup, read_manifest, set_aside


@dataclass(frozen=True)
class Restored:
    report: Report
    manifest: Manifest | None = None
    earlier_keys: tuple[str, ...] = ()  # public keys of the trail, taken on the backup's word


def restore_backup(path: Path, *, passphrase: str, log: Path | None, without_log: bool) -> Restored:
    """Into an empty database, all or nothing. `log` is where the log of removals has moved to."""
    try:
        with open_backup(path, passphrase) as archive:
            manifest = read_manifest(archive)
            if Event.objects.exists() or User.objects.exists():
                raise BadBackup(
                    "The database is not empty. Point COUNTERHAND_DATA_DIR or DATABASE_URL at a new one."
                )
            removals = [] if without_log else _read_removals(log or manifest.removals)
            _use_keys(archive, manifest)
            with current_tables(archive, manifest) as (tables, layout), transaction.atomic():
                load_tables(tables, layout)
                report = _make_safe(removals, made_at=manifest.made_at.isoformat())
                restored = Restored(report, manifest, tuple(accept_earlier(manifest.signers)))
                load_files(archive, manifest)
                return restored
    except DatabaseError as error:
        raise BadBackup(f"The database refused it: {error}") from error


@transaction.atomic
def restore_loaded(*, log: Path | None, without_log: bool) -> Restored:
    """After another tool's restore, which leaves the data folder and any log in it as they were."""
    wanted = not without_log and (log or log_path().exists())
    removals = _read_removals(log or log_path()) if wanted else []
    return Restored(_make_safe(removals, made_at=None))


def _use_keys(archive: ZipFile, manifest: Manifest) -> None:
    """From here on, this process has the keys that the restored shop will start with."""

    def stored(name: str) -> str:
        in_backup = name in archive.namelist()
        return archive.read(name).decode().strip() if in_backup else str(settings.SECRET_KEY)

    settings.SECRET_KEY, settings.AUDIT_KEYS = signing_secrets(stored)
    settings.HASH_KEYS = manifest.hash_keys


def _read_removals(log: Path) -> list[Removal]:
    try:
        return read_log(log)
    except (OSError, ValueError) as error:
        raise BadBackup(
            f"{log} cannot be read. It lists who was erased or shut out since the backup. "
            "Give its place with --removals FILE. If it is lost, add --without-removals, and "
            "repeat those erasures and revocations yourself."
        ) from error


def _make_safe(removals: list[Removal], *, made_at: str | None) -> Report:
    """Repeat the removals that the backup has missed, and run each app's steps."""
    last = Event.objects.aggregate(last=Max("at"))["last"]
    known_until = datetime.fromisoformat(made_at) if made_at else last
    report = Report([each for each in removals if not known_until or each.at > known_until])
    # Read and written anew, because an earlier release's lines have other fields.
    here = _read_removals(log_path()) if removals and log_path().exists() else []
    kept = {each.model_dump_json() for each in here}
    lost = _lost_checkpoint()
    record("backup.restored", actor=SYSTEM, made_at=made_at, lost_checkpoint=lost)
    for removal in report.removals:
        removal.repeat()
    for step in STEPS:
        step(report)
    if lost:
        set_aside(kept_path())
    # An older backup may yet be restored, when the folder that these came from has gone.
    append_to_log(*(each for each in removals if each.model_dump_json() not in kept))
    return report


def _lost_checkpoint() -> Checkpoint | None:
    """How far the trail had come before the restore cut it back."""
    try:
        kept = Checkpoint.read(kept_path())
    except BadCheckpoint:
        return None
    return None if kept.is_in_chain() else kept
