"""Reads store files and help articles, and loads them into `orders` and `support`."""

import json
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from django.db import transaction
from pydantic import ValidationError

from audit.trail import SYSTEM, record
from config.markdown import read_article
from orders.errors import list_problems
from orders.importing import BadImport, import_store
from orders.storefile import StoreFile
from support.models import Article
from support.models.help import index_articles

MAX_BYTES = 500 * 1024**2
MARKDOWN = (".md", ".markdown")
PARTS = ("products", "customers", "orders", "coupons", "articles")


@transaction.atomic
def import_paths(paths: Sequence[Path]) -> list[str]:
    """All of them, or none. Returns what each held, in words."""
    report, slugs = [], dict[str, Path]()
    for given in paths:
        path = given  # the one to blame
        try:
            if given.is_dir() or given.suffix.lower() in MARKDOWN:
                articles = []
                for path in _markdown_files(given):
                    articles.append(article := read_article(path.stem, _read(path)))
                    if not (first := slugs.setdefault(article.slug, path)).samefile(path):
                        raise BadImport(f"Its slug, {article.slug!r}, is also that of {first}.")
                file = StoreFile(articles=articles)
            else:
                file = read_store_file(given)
            report.append(f"{given.name or given}: {load_store(file)}")
        except BadImport as error:
            raise BadImport(f"{path}: {error}") from error
    return report


def _markdown_files(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    found = [
        path
        for path in sorted(given.rglob("*"))
        if path.suffix.lower() in MARKDOWN
        and not any(part.startswith(".") for part in path.relative_to(given).parts)
    ]
    if not found:
        raise BadImport("The folder holds no .md files.")
    return found


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadImport("It is larger than the limit of 500 MB.")
        return path.read_bytes()
    except OSError as error:
        raise BadImport(f"It cannot be read: {error.strerror}.") from error


def read_store_file(path: Path) -> StoreFile:
    try:
        data = json.loads(_read(path), parse_float=Decimal)
        if not isinstance(data, dict):
            raise BadImport("A store file holds one JSON object, with products, orders and so on.")
        return StoreFile.model_validate(data)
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
    articles = Article.objects.bulk_create(
        [Article(**article.model_dump()) for article in file.articles],
        update_conflicts=True,
        update_fields=["title", "body"],
        unique_fields=["slug"],
    )
    index_articles(articles)
    summary = ", ".join(f"{part}: {len(getattr(file, part))}" for part in PARTS)
    record("store.imported", actor=SYSTEM, summary=summary)
    return summary
