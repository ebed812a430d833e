"""Queries that every turn runs, turned into SQL once.

The ORM takes about ten times as long to build a simple query as the database takes to answer it.
Only the SQL is kept, never a result. Anywhere but on a turn's path, use the ORM as usual.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections
from django.db.models import Expression, F, Field, Model, QuerySet
from django.db.models.lookups import Exact, GreaterThan, In, LessThan, LessThanOrEqual
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable
from django.db.models.signals import post_save
from django.db.models.sql import UpdateQuery
from django.db.transaction import TransactionManagementError, mark_for_rollback_on_error

Row = TypeVar("Row")
M = TypeVar("M", bound=Model)
Shape = tuple[tuple[str, int | None], ...]  # each lookup, with the length of its list if it has one

COMPARISONS: dict[str, Any] = {
    "": Exact,
    "in": In,
    "lt": LessThan,
    "lte": LessThanOrEqual,
    "gt": GreaterThan,
}


class Prepared(Generic[Row]):
    """Takes a queryset of instances or of `values_list`, and lookups on the model's own columns."""

    def __init__(self, rows: "QuerySet[Any, Row] | Callable[[], QuerySet[Any, Row]]") -> None:
        """A function puts off a join, which cannot be made while models are still loading."""
        self._rows = rows

    @cached_property
    def rows(self) -> QuerySet[Any, Row]:
        rows = self._rows() if callable(self._rows) else self._rows
        assert not rows.query.select_related
        return rows

    def filter(self, limit: int | None = None, /, **lookups: Any) -> list[Row]:
        shape, values = _split(lookups)
        if any(length == 0 for _lookup, length in shape):
            return []
        database = connections[DEFAULT_DB_ALIAS]
        if self.rows.query.select_for_update and not database.in_atomic_block:
            raise TransactionManagementError("A row can only be locked in a transaction.")
        statement, read_row = _select(self, shape, limit)
        with database.cursor() as cursor:
            cursor.execute(statement.sql, statement.bind(values, database))
            with database.wrap_database_errors:
                return [read_row(list(row), database) for row in cursor.fetchall()]

    def first(self, **lookups: Any) -> Row | None:
        return next(iter(self.filter(1, **lookups)), None)

    def get(self, **lookups: Any) -> Row:
        """The lookups must be unique."""
        if not (found := self.filter(**lookups)):
            raise self.rows.model.DoesNotExist(f"No {self.rows.model.__name__} matches.")
        return found[0]

    def update(self, changes: Mapping[str, Any], /, **lookups: Any) -> int:
        return self._write(changes, lookups, adding=False)

    def add(self, amounts: Mapping[str, int], /, **lookups: Any) -> int:
        """Increases columns, without reading them first."""
        return self._write(amounts, lookups, adding=True)

    def _write(self, changes: Mapping[str, Any], lookups: dict[str, Any], *, adding: bool) -> int:
        shape, values = _split(lookups)
        statement = _update(self, shape, tuple(changes), adding)
        database = connections[DEFAULT_DB_ALIAS]
        with mark_for_rollback_on_error(), database.cursor() as cursor:
            cursor.execute(statement.sql, statement.bind([*values, *changes.values()], database))
            return int(cursor.rowcount)


def rows_of(model: type[M]) -> Prepared[M]:
    """Whole rows in the model's own order, with no lock."""
    return _all(model)


def save(row: M, *fields: str) -> M:
    """Adds a new row, or writes an old one's fields: all, if none is named. It sends `post_save`,
    but does not call a model's own `save`.
    """
    model, created = type(row), row._state.adding
    if created:
        database = connections[DEFAULT_DB_ALIAS]
        sql, columns = _insert(model)
        values = [each.get_db_prep_save(each.pre_save(row, True), database) for each in columns]
        with mark_for_rollback_on_error(), database.cursor() as cursor:
            cursor.execute(sql, values)
            row.pk = cursor.fetchall()[0][0] if row.pk is None else row.pk
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    else:
        names = fields or [f.attname for f in model._meta.concrete_fields if not f.primary_key]
        if not rows_of(model).update({name: getattr(row, name) for name in names}, pk=row.pk):
            raise DatabaseError(f"That {model.__name__} is no longer there.")
    post_save.send(model, instance=row, created=created, raw=False, using=DEFAULT_DB_ALIAS)
    return row


def refresh(row: Model) -> None:
    """Like `row.refresh_from_db()`, for columns only."""
    stored = rows_of(type(row)).get(pk=row.pk)
    for column in row._meta.concrete_fields:
        setattr(row, column.attname, getattr(stored, column.attname))


class Slot(Expression):
    """Stands in the compiled parameters for a value that is given later."""

    def __init__(self, place: int, column: "Field[Any, Any]", *, saved: bool = False) -> None:
        super().__init__(column)
        self.place = place
        self.adapt = column.get_db_prep_save if saved else column.get_db_prep_value

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


@dataclass(frozen=True)
class Statement:
    sql: str
    parameters: tuple[Any, ...]

    def bind(self, values: list[Any], database: Any) -> list[Any]:
        return [
            each.adapt(values[each.place], database) if isinstance(each, Slot) else each
            for each in self.parameters
        ]


def _split(lookups: Mapping[str, Any]) -> tuple[Shape, list[Any]]:
    shape, values = [], list[Any]()
    for lookup, value in lookups.items():
        if value is None:
            raise ValueError(f"{lookup} is None, which SQL cannot compare with.")
        many = lookup.endswith("__in")
        shape.append((lookup, len(value) if many else None))
        values += value if many else [value]
    return tuple(shape), values


def _narrowed(rows: QuerySet[Any, Any], shape: Shape) -> tuple[QuerySet[Any, Any], int]:
    """With a slot for each value, and how many slots that makes."""
    taken = 0
    for lookup, length in shape:
        name, _, comparison = lookup.partition("__")
        slots = [Slot(taken + n, _column(rows, name)) for n in range(length or 1)]
        rows = rows.filter(COMPARISONS[comparison](F(name), slots if length else slots[0]))
        taken += len(slots)
    return rows, taken


def _column(rows: QuerySet[Any, Any], name: str) -> Any:
    column = rows.model._meta.pk if name == "pk" else rows.model._meta.get_field(name)
    return column.target_field if column.is_relation else column


@lru_cache(maxsize=1000)
def _select(
    prepared: Prepared[Row], shape: Shape, limit: int | None
) -> tuple[Statement, Callable[[list[Any], Any], Row]]:
    rows = _narrowed(prepared.rows, shape)[0][:limit]
    compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    statement = Statement(*compiler.as_sql())
    columns: list[Any] = [column for column, *_ in compiler.select]
    converters = compiler.get_converters(columns).items()
    names = [c.target.attname for c in columns] if rows._iterable_class is ModelIterable else []
    builders: dict[Any, Callable[[list[Any]], Any]] = {
        ModelIterable: lambda row: rows.model.from_db(DEFAULT_DB_ALIAS, names, row),
        ValuesListIterable: tuple,
        FlatValuesListIterable: lambda row: row[0],
    }
    build = builders[rows._iterable_class]

    def read_row(row: list[Any], database: Any) -> Any:
        for place, (steps, column) in converters:
            for convert in steps:
                row[place] = convert(row[place], column, database)
        return build(row)

    return statement, read_row


@cache
def _all(model: type[Model]) -> Prepared[Any]:
    return Prepared(model._base_manager.all())


@cache
def _insert(model: type[Model]) -> tuple[str, list[Any]]:
    meta, quote = model._meta, connections[DEFAULT_DB_ALIAS].ops.quote_name
    columns: list[Any] = [each for each in meta.concrete_fields if each is not meta.auto_field]
    names, marks = (
        ", ".join(quote(each.column) for each in columns),
        ", ".join(["%s"] * len(columns)),
    )
    returning = f" RETURNING {meta.auto_field.column}" if meta.auto_field else ""
    return f"INSERT INTO {quote(meta.db_table)} ({names}) VALUES ({marks}){returning}", columns


@lru_cache(maxsize=100)
def _update(prepared: Prepared[Any], shape: Shape, names: tuple[str, ...], add: bool) -> Statement:
    rows, taken = _narrowed(prepared.rows, shape)
    query: Any = rows.query.chain(UpdateQuery)
    slots = {n: Slot(place, _column(rows, n), saved=True) for place, n in enumerate(names, taken)}
    query.add_update_values({n: F(n) + slot if add else slot for n, slot in slots.items()})
    return Statement(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())
