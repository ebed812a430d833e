"""A backup is a ZIP file of a manifest, every table's rows and the data folder's files."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, ValidationError

from audit.checkpoints import kept_path
from config.operating.backup_tables import Layout, layout_of, write_tables
from config.operating.removals import append_to_log, log_path

MANIFEST = "counterhand.json"
SECRETS = ("secret-key", "identity-secret")
# The first release did not list its migrations in its backups.
FIRST_RELEASE = [
    ("admin", "0003_logentry_add_action_flag_choices"),
    ("audit", "0001_initial"),
    ("auth", "0012_alter_user_first_name_max_length"),
    ("axes", "0010_accessattemptexpiration"),
    ("compliance", "0003_repeated_erasures"),
    ("config", "0001_initial"),
    ("contenttypes", "0002_remove_content_type_name"),
    ("escalations", "0002_counted_days"),
    ("orders", "0003_keep_what_happened_here"),
    ("otp_totp", "0003_add_timestamps"),
    ("sessions", "0001_initial"),
    ("support", "0001_initial"),
    ("uploads", "0002_language"),
]


class BadBackup(Exception):
    pass


class Manifest(BaseModel):
    """A new field needs a default, which says what the backups made before it were like."""

    made_at: AwareDatetime
    tables: Layout
    removals: Path
    migrations: list[tuple[str, str]] = FIRST_RELEASE  # each app's last


def write_backup(path: Path) -> int:
    """Safe beside a running server. Returns the number of rows."""
    append_to_log()  # so that a restore can tell an empty log from a lost one
    # A draft only its owner can read, so that `path` never holds half a backup.
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-") as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            # Before the rows, so that the trail in the backup reaches the checkpoint.
            _write_files(archive, [kept_path(), *(settings.DATA_DIR / name for name in SECRETS)])
            manifest = Manifest(
                made_at=timezone.now(),
                tables=layout_of(),
                removals=log_path(),
                migrations=MigrationLoader(None).graph.leaf_nodes(),
            )
            archive.writestr(MANIFEST, manifest.model_dump_json())
            rows = write_tables(archive)
            _write_files(archive, sorted(Path(settings.MEDIA_ROOT, "photos").rglob("*")))
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(path)
        Path(draft.name).touch()  # for the context manager to delete
    return rows


def read_manifest(archive: ZipFile) -> Manifest:
    try:
        return Manifest.model_validate_json(archive.read(MANIFEST))
    except (KeyError, ValidationError) as error:
        raise BadBackup("It was not made by `counterhand backup`.") from error


def load_files(archive: ZipFile) -> None:
    """One that it replaces is set aside: an old secret key may still be needed for old seals."""
    for name in archive.namelist():
        if name in (*SECRETS, kept_path().name):
            path, content = settings.DATA_DIR / name, archive.read(name)
            if path.exists() and path.read_bytes() != content:
                set_aside(path)
            path.touch(0o600)
            path.write_bytes(content)
        elif name.startswith("uploads/"):
            archive.extract(name, settings.DATA_DIR)


def set_aside(path: Path) -> None:
    path.replace(path.with_name(f"{path.name}.before-restore-{timezone.now():%Y%m%dT%H%M%S}"))


def _write_files(archive: ZipFile, paths: list[Path]) -> None:
    for path in filter(Path.is_file, paths):
        with suppress(FileNotFoundError):  # erased meanwhile
            archive.write(path, path.relative_to(settings.DATA_DIR))
