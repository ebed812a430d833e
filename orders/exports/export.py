"""An export is read and checked in full before the first write, and waits on disk in between."""

import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.utils.translation import gettext as _

from orders.decoding import read_text
from orders.errors import BadImport
from orders.exports import products, purchases, saving
from orders.exports.currency import adopt_currency, known_currency
from orders.exports.report import SHOWN, Progress, Report
from orders.exports.sheet import Sheet
from orders.models import Order

LAYOUTS = [purchases.LAYOUT, products.LAYOUT]
MAX_PROBLEMS = 10
BATCH_ENTRIES, BATCH_ROWS = 500, 5000


class Export:
    def __init__(self, path: Path, as_of: datetime, spool: IO[bytes], progress: Progress) -> None:
        """`spool` is an empty scratch file, which must stay open until the export is saved."""
        self.as_of, self.spool, self.batches = as_of, spool, 0
        self.currencies = Counter[str]()
        with (
            _as_text(path) as (text, size),
            closing(Sheet(text, LAYOUTS, known_currency())) as sheet,
        ):
            self.has_orders = sheet.layout is purchases.LAYOUT
            sheet.load(lambda done: progress("reading", min(done / size, 1)))
            if not sheet.rows:
                raise BadImport(_("It has a header, but no rows."))
            self.report = Report(sheet.layout.title, sheet.rows, lacks_currency=not self.has_orders)
            for batch in self._check(sheet, progress):
                pickle.dump(batch, spool)
                self.batches += 1

    @property
    def beyond_customers(self) -> bool:
        """The first orders may set the shop's currency."""
        return not self.has_orders or not Order.objects.exists()

    def save(self, progress: Progress) -> None:
        """Call it inside a transaction."""
        adopt_currency(self.currencies)
        self.spool.seek(0)
        for done in range(self.batches):
            progress("saving", done / self.batches)
            if self.has_orders:
                saving.save_orders(pickle.load(self.spool), self.as_of, self.report)
            else:
                saving.save_listings(pickle.load(self.spool), self.report)

    def _check(self, sheet: Sheet, progress: Progress) -> Iterator[list[Any]]:
        read: Any = purchases.read_order if self.has_orders else products.read_product
        problems, batch, done, flushed = [], [], 0, 0
        for rows in sheet.groups():
            done += len(rows)
            try:
                if not rows[0].code(sheet.layout.key):
                    advice = _("is not allowed here. Delete any row of totals or notes")
                    raise rows[0].fault(sheet.layout.key, advice)
                if entry := read(rows, self.as_of, self.report):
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

    def _notice(self, entry: Any) -> None:
        if self.has_orders and entry.currency:
            self.currencies[entry.currency] += 1
        if len(self.report.first) < SHOWN:
            describe = purchases.describe_order if self.has_orders else products.describe_product
            self.report.first.append(describe(entry))


@contextmanager
def _as_text(path: Path) -> Iterator[tuple[IO[str], int]]:
    """A copy that can be read twice, and its length."""
    with path.open("rb") as file, TemporaryFile("w+", encoding="utf-8", newline="") as text:
        yield text, sum(map(text.write, read_text(file)))
