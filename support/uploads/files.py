"""Reads store files, exports and help articles, and loads them into `orders` and `support`."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryFile

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import ValidationError

from audit.database.storable import require_storable
from audit.trail.events import SYSTEM, Actor, record
from orders.errors import BadImport, list_problems
from orders.imports.entries import import_store, pause_writes
from orders.imports.exports.export import CUSTOMERS, ORDERS, Export
from orders.imports.exports.report import Progress, Report
from orders.imports.store_file import StoreFile
from orders.imports.text import read_text
from support.knowledge.markdown import read_article
from support.knowledge.policy_talk import contradicts_policy
from support.models import Article, Policy
from support.models.help import index_articles
from support.uploads.replacements import note_replacements

MAX_BYTES = 500 * 1024**2
MARKDOWN = (".md", ".markdown")
TABLES = (".csv", ".tsv", ".txt")
PACKED = (".xlsx", ".xls", ".ods", ".numbers", ".zip", ".gz")
PARTS = [
    gettext_noop("products"),
    gettext_noop("customers"),
    gettext_noop("orders"),
    gettext_noop("coupons"),
    gettext_noop("articles"),
]
STORE_FILE = gettext_noop("A store file")
CONTRADICTS = gettext_noop(
    "paragraphs that the agent will not quote without Claude, because the policy sets the "
    "return window and the refund limits"
)


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    report: Report
    write: Callable[[Progress], None]
    beyond_customers: bool  # it may change stock or the shop, which store writes also lock


def _unheard(stage: str, done: float) -> None:
    pass


@transaction.atomic
def save_files(
    files: Sequence[CheckedFile], *, actor: Actor, progress: Progress = _unheard
) -> None:
    if any(file.beyond_customers for file in files):
        pause_writes()
    for file in _customers_before_orders(files):
        with _blaming(file.path):
            file.write(progress)
        # The report's examples stay out: they name orders, and the trail keeps its facts for good.
        counts = ", ".join(f"{what}: {count}" for what, count in file.report.counts.items())
        record("store.imported", actor=actor, summary=counts, kind=file.report.kind)


def _customers_before_orders(files: Sequence[CheckedFile]) -> Sequence[CheckedFile]:
    """Otherwise the orders would go to guest records, and an order never changes its owner."""
    if not any(file.report.kind == CUSTOMERS.layout.title for file in files):
        return files
    return sorted(files, key=lambda file: file.report.kind == ORDERS.layout.title)


class BadFile(BadImport):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


@contextmanager
def check_files(
    paths: Sequence[Path], progress: Progress = _unheard
) -> Iterator[list[CheckedFile]]:
    """Reads them all and writes nothing, so that the database is locked only for saving."""
    checked, slugs = [], dict[str, Path]()
    with ExitStack() as scratch:
        for path in paths:
            with _blaming(path):
                if path.is_dir() or path.suffix.lower() in MARKDOWN:
                    report = Report(gettext_noop("Help articles"))
                    checked.append(_whole(path, report, _read_articles(path, slugs, report)))
                elif path.suffix.lower() in PACKED:
                    raise BadImport(_('Unpack it, or save it as "CSV UTF-8", first.'))
                elif path.suffix.lower() in TABLES:
                    spool = scratch.enter_context(TemporaryFile())
                    export = Export(_within_limit(path), _age(path), spool, progress)
                    checked.append(
                        CheckedFile(path, export.report, export.save, export.beyond_customers)
                    )
                else:
                    checked.append(_whole(path, Report(STORE_FILE), read_store_file(path)))
        yield checked


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except BadImport as error:
        raise BadFile(path, str(error)) from error
    except OSError as error:
        raise BadFile(path, _("It cannot be read: %s.") % error.strerror) from error


def _whole(path: Path, report: Report, file: StoreFile) -> CheckedFile:
    report.counts.update({part: len(found) for part in PARTS if (found := getattr(file, part))})
    note_replacements(file, report)
    policy = Policy.current()
    for entry in file.articles:
        for text in Article(body=entry.body).paragraphs:
            if contradicts_policy(entry.title, text, policy):
                report.note(CONTRADICTS, f"“{text[:80]}”")
    return CheckedFile(path, report, lambda _progress: _save_store(file), file.beyond_customers)


def _age(path: Path) -> datetime:
    return min(datetime.fromtimestamp(path.stat().st_mtime, UTC), timezone.now())


def _read_articles(given: Path, slugs: dict[str, Path], report: Report) -> StoreFile:
    articles = []
    for path in _markdown_files(given):
        with _blaming(path):
            if (article := read_article(path.stem, _read(path), report)) is None:
                continue
            articles.append(article)
            if not (first := slugs.setdefault(article.slug, path)).samefile(path):
                message = _("Its slug, %(slug)s, is also that of %(path)s.")
                raise BadImport(message % {"slug": repr(article.slug), "path": first})
    return StoreFile(articles=articles)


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
        raise BadImport(_("The folder holds no .md files."))
    return found


def _within_limit(path: Path) -> Path:
    if path.stat().st_size > MAX_BYTES:
        raise BadImport(_("It is larger than the limit of 500 MB."))
    return path


def _read(path: Path) -> str:
    with _within_limit(path).open("rb") as file:
        return "".join(read_text(file))


def read_store_file(path: Path) -> StoreFile:
    try:
        data = json.loads(_read(path), parse_float=Decimal)
        if not isinstance(data, dict):
            raise BadImport(
                _("A store file holds one JSON object, with products, orders and so on.")
            )
        _refuse_unstorable(data)
        return StoreFile.model_validate(data)
    except ValidationError as error:
        problems = list_problems(error)
        more = [_("and %s more") % (len(problems) - 10)] if problems[10:] else []
        raise BadImport(
            "\n  ".join([_("It is not a valid store file:"), *problems[:10], *more])
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadImport(_("It is not valid JSON: %s.") % error) from error


def _refuse_unstorable(data: object) -> None:
    try:
        require_storable(data)
    except ValueError as error:
        raise BadImport(f"{_('It is not a valid store file:')}\n  {error}") from error


def load_store(file: StoreFile) -> None:
    """For a store that the program has made, such as the demo's."""
    save_files([_whole(Path("store"), Report(STORE_FILE), file)], actor=SYSTEM)


def _save_store(file: StoreFile) -> None:
    import_store(file)
    articles = Article.objects.bulk_create(
        [Article(**article.model_dump()) for article in file.articles],
        update_conflicts=True,
        update_fields=["title", "body"],
        unique_fields=["slug"],
    )
    index_articles(articles)
