"""Saves many rows in one statement, whether or not they exist."""

from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def upsert(
    model: type[M], rows: list[M], fields: list[str] | None = None, key: list[str] | None = None
) -> None:
    others = [field.name for field in model._meta.fields if not field.primary_key]
    model._default_manager.bulk_create(
        rows, update_conflicts=True, update_fields=fields or others, unique_fields=key or ["pk"]
    )
