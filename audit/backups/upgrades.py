"""Brings the rows of an older release's backup up to date.

They go through the real migrations, in a scratch SQLite database. So a migration needs no twin for
backups, and the shop's own database still takes the rows in one transaction.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.utils import ConnectionHandler

from audit.backups.manifest import BadBackup, Manifest
from audit.backups.tables import Layout, layout_of, load_tables, write_tables


@contextmanager
def current_tables(archive: ZipFile, manifest: Manifest) -> Iterator[tuple[ZipFile, Layout]]:
    """Yields an archive with the backup's rows as this release keeps them, and their layout."""
    graph = MigrationLoader(None).graph
    if unknown := [".".join(each) for each in manifest.migrations if each not in graph.nodes]:
        raise BadBackup(
            f"A newer version made it, with the migration {unknown[0]}. Upgrade Counterhand first."
        )
    if lost := {f"tables/{table}.jsonl" for table in manifest.tables} - set(archive.namelist()):
        raise BadBackup(f"It is damaged: {min(lost)} is missing.")
    if set(manifest.migrations) == set(graph.leaf_nodes()):
        _require_layout(manifest, layout_of())
        yield archive, manifest.tables
        return
    with TemporaryFile(dir=settings.DATA_DIR) as file:
        with _scratch_database(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as upgraded:
            models: Apps = MigrationExecutor(connection).migrate(manifest.migrations).apps
            _require_layout(manifest, layout_of(models))
            with transaction.atomic():
                load_tables(archive, manifest.tables, models)
            call_command("migrate", verbosity=0)
            write_tables(upgraded)
        with ZipFile(file) as upgraded:
            yield upgraded, layout_of()


def _require_layout(manifest: Manifest, expected: Layout) -> None:
    for table in sorted(expected.keys() | manifest.tables.keys()):
        if set(expected.get(table, [])) != set(manifest.tables.get(table, [])):
            raise BadBackup(f"No release of Counterhand made it: its table {table} does not fit.")


@contextmanager
def _scratch_database() -> Iterator[None]:
    """Stands in for the default database, which is the one that a migration's queries go to."""
    folder = settings.DATA_DIR / "restoring"
    shutil.rmtree(folder, ignore_errors=True)  # a restore that was killed leaves it behind
    folder.mkdir(mode=0o700)
    scratch = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "db.sqlite3",
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    real = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = ConnectionHandler({DEFAULT_DB_ALIAS: scratch})[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = real
        ContentType.objects.clear_cache()
        shutil.rmtree(folder)
