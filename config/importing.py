"""Reads a store file and loads it: the shop's data into `orders`, its articles into `support`."""

import json
from decimal import Decimal
from pathlib import Path

from django.db import transaction
from pydantic import ValidationError

from audit.trail import SYSTEM, record
from orders.errors import list_problems
from orders.importing import BadImport, import_store
from orders.storefile import StoreFile
from support.models import Article

MAX_BYTES = 500 * 1024**2
PARTS = ("products", "customers", "orders", "coupons", "articles")


def read_store_file(path: Path) -> StoreFile:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadImport("It is larger than the limit of 500 MB.")
        data = json.loads(path.read_bytes(), parse_float=Decimal)
        if not isinstance(data, dict):
            raise BadImport("A store file holds one JSON object, with products, orders and so on.")
        return StoreFile.model_validate(data)
    except OSError as error:
        raise BadImport(f"It cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        problems = list_problems(error)
        more = [f"and {len(problems) - 10} more"] if problems[10:] else []
        raise BadImport(
            "\n  ".join(["It is not a valid store file:", *problems[:10], *more])
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadImport(f"It is not valid JSON: {error}.") from error


@transaction.atomic
def load_store(file: StoreFile) -> str:
    """Returns what the file held, in words."""
    import_store(file)
    Article.objects.bulk_create(
        [Article(**article.model_dump()) for article in file.articles],
        update_conflicts=True,
        update_fields=["title", "body"],
        unique_fields=["slug"],
    )
    summary = ", ".join(f"{part}: {len(getattr(file, part))}" for part in PARTS)
    record("store.imported", actor=SYSTEM, summary=summary)
    return summary
