"""A backup is a ZIP file of every table's rows and the data folder's files, for either database.

Django's fixtures will not do: they round times, which breaks the audit trail's hashes, and loading
one saves row by row, which sends every old webhook again.
"""

import json
import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection, connections
from django.db.models import BooleanField, CharField, IntegerField, Model, TextField
from django.utils import timezone

from audit.checkpoints import kept_path
from config.operating.removals import append_to_log, log_path

MANIFEST = "counterhand.json"
SECRETS = ("secret-key", "identity-secret")
BATCH = 1000


class BadBackup(Exception):
    pass


def write_backup(path: Path) -> int:
    """Safe beside a running server. Returns the number of rows."""
    append_to_log()  # so that a restore can tell an empty log from a lost one
    # A draft only its owner can read, so that `path` never holds half a backup.
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-") as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            # Before the rows, so that the trail in the backup reaches the checkpoint.
            _write_files(archive, [kept_path(), *(settings.DATA_DIR / name for name in SECRETS)])
            with _snapshot():
                manifest = {"made_at": timezone.now().isoformat(), "tables": _layout()}
                manifest["removals"] = str(log_path())
                rows = sum(_write_table(archive, model) for model in _models())
            archive.writestr(MANIFEST, json.dumps(manifest))
            _write_files(archive, sorted(Path(settings.MEDIA_ROOT, "photos").rglob("*")))
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(path)
        Path(draft.name).touch()  # for the context manager to delete
    return rows


def read_manifest(archive: ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise BadBackup("It was not made by `counterhand backup`.")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["tables"] != _layout():
        raise BadBackup("Another version of Counterhand made it. Restore with that, then upgrade.")
    return manifest


def load_rows(archive: ZipFile) -> None:
    """Call it inside a transaction, which lets rows come before those that they refer to."""
    with connection.cursor() as cursor:
        for model in _models():
            if model._base_manager.exists():  # what migrating made, such as the roles
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model in _models():
            _insert(cursor, model, _read_table(archive, model))
        for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
            cursor.execute(statement)
    connection.check_constraints()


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


def _models() -> list[type[Model]]:
    """Sessions stay out, so staff sign in again."""
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if not model._meta.proxy and model is not Session]


def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _layout() -> dict[str, list[str]]:
    return {model._meta.db_table: _columns(model) for model in _models()}


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every table as it was at one moment, without holding up a write."""
    if connection.vendor == "sqlite":
        begin = "BEGIN DEFERRED"  # `atomic` would take the write lock
    else:
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_files(archive: ZipFile, paths: list[Path]) -> None:
    for path in filter(Path.is_file, paths):
        with suppress(FileNotFoundError):  # erased meanwhile
            archive.write(path, path.relative_to(settings.DATA_DIR))


def _write_table(archive: ZipFile, model: type[Model]) -> int:
    rows = model._base_manager.order_by("pk").values_list(*_columns(model)).iterator(BATCH)
    encode, count = json.JSONEncoder(default=_as_text).encode, 0
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as member:
        while lines := [f"{encode(row)}\n" for row in islice(rows, BATCH)]:
            member.write("".join(lines).encode())
            count += len(lines)
    return count


def _as_text(value: object) -> str:
    """As a field's `to_python` reads it."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _insert(cursor: Any, model: type[Model], rows: Iterator[list[Any]]) -> None:
    """Not `bulk_create`, which spends most of its time compiling each value into SQL."""
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in model._meta.concrete_fields]
    target = f"{quote(model._meta.db_table)} ({', '.join(columns)})"
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
    while batch := list(islice(rows, BATCH)):  # Django would keep all of an iterator in memory
        cursor.executemany(statement, batch)


def _read_table(archive: ZipFile, model: type[Model]) -> Iterator[list[Any]]:
    """Each row's values, as the database takes them."""
    database = connections[connection.alias]
    converted = [
        (place, field)
        for place, field in enumerate(model._meta.concrete_fields)
        if not isinstance(field, CharField | TextField | IntegerField | BooleanField)
    ]
    with TextIOWrapper(archive.open(f"tables/{model._meta.db_table}.jsonl"), "ascii") as lines:
        for row in map(json.loads, lines):
            for place, field in converted:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
            yield row
