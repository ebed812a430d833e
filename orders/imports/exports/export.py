"""Reads and checks a whole export before the first write, and keeps it on disk in between."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from orders.errors import BadImport
from orders.imports.exports import batches, customers, products, purchases
from orders.imports.exports.currency import adopt_currency, known_currency
from orders.imports.exports.report import SHOWN, Progress, Report
from orders.imports.exports.sheet import Layout, Row, Sheet
from orders.imports.text import read_text
from orders.models import Order


@dataclass(frozen=True)
class Kind:
    layout: Layout
    read: Callable[[Sequence[Row], datetime, Report], Any]
    describe: Callable[[Any], dict[str, str]]
    save: Callable[[Sequence[Any], datetime, Report], None]


ORDERS = Kind(purchases.LAYOUT, purchases.read_order, purchases.describe_order, batches.save_orders)
PRODUCTS = Kind(
    products.LAYOUT, products.read_product, products.describe_product, batches.save_listings
)
CUSTOMERS = Kind(
    customers.LAYOUT, customers.read_customer, customers.describe_customer, customers.save_exported
)
KINDS = [ORDERS, PRODUCTS, CUSTOMERS]
MAX_PROBLEMS = 10
BATCH_ENTRIES, BATCH_ROWS = 500, 5000


class Export:
    def __init__(self, path: Path, as_of: datetime, spool: IO[bytes], progress: Progress) -> None:
        """`spool` is an empty scratch file, which must stay open until the export is saved."""
        self.as_of, self.spool, self.batches = as_of, spool, 0
        self.currencies = Counter[str]()
        with (
            _as_text(path) as (text, size),
            closing(Sheet(text, [kind.layout for kind in KINDS], known_currency())) as sheet,
        ):
            self.kind = next(kind for kind in KINDS if kind.layout is sheet.layout)
            sheet.load(lambda done: progress("reading", min(done / size, 1)))
            if not sheet.rows:
                raise BadImport(_("It has a header, but no rows."))
            self.report = Report(
                sheet.layout.title, sheet.rows, lacks_currency=self.kind is PRODUCTS
            )
            for batch in self._check(sheet, progress):
                if self.kind is PRODUCTS:
                    batches.note_replaced(batch, self.report)
                pickle.dump(batch, spool)
                self.batches += 1

    @property
    def beyond_customers(self) -> bool:
        """The first orders may set the shop's currency."""
        return self.kind is PRODUCTS or (self.kind is ORDERS and not Order.objects.exists())

    def save(self, progress: Progress) -> None:
        """Call it inside a transaction."""
        adopt_currency(self.currencies)
        self.spool.seek(0)
        for done in range(self.batches):
            progress("saving", done / self.batches)
            self.kind.save(pickle.load(self.spool), self.as_of, self.report)

    def _check(self, sheet: Sheet, progress: Progress) -> Iterator[list[Any]]:
        problems, batch, done, flushed = [], [], 0, 0
        for rows in sheet.groups():
            done += len(rows)
            try:
                if entry := self._read(rows):
                    batch.append(entry)
                    self._notice(entry)
            except BadImport as problem:
                problems.append(str(problem))
                if len(problems) == MAX_PROBLEMS:
                    problems.append(_("There may be more."))
                    break
            if len(batch) >= BATCH_ENTRIES or done - flushed >= BATCH_ROWS:
                progress("checking", done / sheet.rows)
                yield batch
                batch, flushed = [], done
        if problems:
            raise BadImport("\n  ".join(problems))
        yield batch

    def _read(self, rows: Sequence[Row]) -> Any:
        first, layout = rows[0], self.kind.layout
        if all(row.is_totals for row in rows):
            self.report.leave_out(gettext_noop("holding only totals"), first.number, len(rows))
            return None
        is_note = len(rows) == len(first.cells) == 1
        if layout.needs_key and (is_note or not first.code(layout.key)):
            raise first.fault(
                layout.key, _("is not allowed here. Delete any row of totals or notes")
            )
        return self.kind.read(rows, self.as_of, self.report)

    def _notice(self, entry: Any) -> None:
        if self.kind is ORDERS and entry.currency:
            self.currencies[entry.currency] += 1
        if len(self.report.first) < SHOWN:
            self.report.first.append(self.kind.describe(entry))


@contextmanager
def _as_text(path: Path) -> Iterator[tuple[IO[str], int]]:
    """A copy that can be read twice, and its length."""
    with path.open("rb") as file, TemporaryFile("w+", encoding="utf-8", newline="") as text:
        yield text, sum(map(text.write, read_text(file)))
