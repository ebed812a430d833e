"""Writes every table's rows to a ZIP file, and loads them from it, on either database.

Django's fixtures will not do: they round times, which breaks the audit trail's hashes, and loading
one saves row by row, which sends every old webhook again.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice
from typing import Any
from zipfile import ZipFile

from django.apps import apps
from django.apps.registry import Apps
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection, connections
from django.db.models import (
    BooleanField,
    CharField,
    Field,
    IntegerField,
    Model,
    QuerySet,
    TextField,
)

from audit.database.storable import REPLACEMENT
from audit.models import Event
from audit.trail.chain import NUL_STAND_IN

BATCH = 1000
NUL = r"\u0000"  # as JSON writes it

Layout = dict[str, list[str]]  # each table's fields, in the order of a row's values


def layout_of(registry: Apps = apps) -> Layout:
    return {model._meta.db_table: columns_of(model) for model in _models(registry)}


def columns_of(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def all_rows(model: type[Model]) -> QuerySet[Any, Any]:
    return model._base_manager.order_by("pk").values_list(*columns_of(model))


def write_tables(
    archive: ZipFile, rows_of: Callable[[type[Model]], QuerySet[Any, Any]] = all_rows
) -> int:
    """Returns the number of rows."""
    with _snapshot():
        return sum(_write_table(archive, rows_of(model)) for model in _models(apps))


def load_tables(archive: ZipFile, layout: Layout, registry: Apps = apps) -> None:
    """Call it inside a transaction, which lets rows come before those that they refer to."""
    models = _models(registry)
    with connection.cursor() as cursor:
        for model in models:
            if model._base_manager.exists():  # what migrating made, such as the roles
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model in models:
            table = model._meta.db_table
            by_name = {field.attname: field for field in model._meta.concrete_fields}
            fields = [by_name[name] for name in layout[table]]
            _insert(cursor, table, fields, _read_table(archive, table, fields))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    connection.check_constraints()
    ContentType.objects.clear_cache()


def _models(registry: Apps) -> list[type[Model]]:
    """Sessions stay out, so staff sign in again."""
    return [
        model
        for model in registry.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.db_table != Session._meta.db_table
    ]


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


def _write_table(archive: ZipFile, query: QuerySet[Any, Any]) -> int:
    table, rows = query.model._meta.db_table, query.iterator(BATCH)
    encode, count = json.JSONEncoder(default=_as_text).encode, 0
    with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
        while lines := [f"{encode(row)}\n" for row in islice(rows, BATCH)]:
            member.write("".join(lines).encode())
            count += len(lines)
    return count


def _as_text(value: object) -> str:
    """As a field's `to_python` reads it."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _insert(
    cursor: Any, table: str, fields: list[Field[Any, Any]], rows: Iterator[list[Any]]
) -> None:
    """Not `bulk_create`, which spends most of its time compiling each value into SQL."""
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in fields]
    target = f"{quote(table)} ({', '.join(columns)})"
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
    while batch := list(islice(rows, BATCH)):  # Django would keep all of an iterator in memory
        cursor.executemany(statement, batch)


def _read_table(archive: ZipFile, table: str, fields: list[Field[Any, Any]]) -> Iterator[list[Any]]:
    """Each row's values, as the database takes them."""
    database = connections[connection.alias]
    converted = [
        (place, field)
        for place, field in enumerate(fields)
        if not isinstance(field, CharField | TextField | IntegerField | BooleanField)
    ]
    with TextIOWrapper(archive.open(f"tables/{table}.jsonl"), "ascii") as lines:
        for line in lines:
            row = json.loads(_without_nuls(line, table))
            for place, field in converted:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
            yield row


def _without_nuls(line: str, table: str) -> str:
    """SQLite used to be given them, and PostgreSQL cannot store one."""
    if NUL not in line:
        return line
    stand_in = NUL_STAND_IN if table == Event._meta.db_table else REPLACEMENT
    # Split at each escaped backslash, which begins no escape of its own.
    return r"\\".join(part.replace(NUL, stand_in) for part in line.split(r"\\"))
