"""Makes both databases take the same values.

SQLite would store a NUL that PostgreSQL refuses, and either fails on half of a surrogate pair.
Cleaned here, such text is stored alike, and a search for it finds nothing.
"""

from collections.abc import Callable, Mapping
from datetime import UTC
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.operations import BaseDatabaseOperations

from audit.database.storable import clean, clean_text


class CleaningWrapper(BaseDatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(_clean_parameters)


class CleaningOperations(BaseDatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        return super().adapt_json_value(clean(value), encoder)

    def adapt_datetimefield_value(self, value: Any) -> Any:
        """Overflows for a time that PostgreSQL would store, and Python could not read back."""
        aware = value is not None and value.tzinfo is not None
        return super().adapt_datetimefield_value(value.astimezone(UTC) if aware else value)

    def integer_field_range(self, internal_type: Any) -> tuple[int, int]:
        """Forms check against it. SQLite's own has 64 bits for every kind of integer."""
        return BaseDatabaseOperations.integer_field_range(self, internal_type)


def _clean_parameters(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    if params:
        params = map(_clean_row, params) if many else _clean_row(params)
    return execute(sql, params, many, context)


def _clean_row(row: Any) -> Any:
    if isinstance(row, Mapping):
        return clean(dict(row))
    return [clean_text(value) if isinstance(value, str) else value for value in row]
