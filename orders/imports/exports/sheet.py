"""Reads a CSV file into groups of rows, through a scratch database so that memory stays flat."""

import csv
import marshal
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import groupby, islice
from typing import IO, TypeVar
from unicodedata import normalize

from django.utils.translation import gettext as _

from orders.errors import BadImport
from orders.imports.exports.spelling import MANGLED, MANGLED_ADVICE, Spelling
from orders.money import ZERO

T = TypeVar("T")

DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # rows
# How a cell is kept from being read as a number or a formula: '01234, ="01234", '=SUM.
GUARDED = re.compile(r"""'(.*)|="(.*)\"""", re.DOTALL)
TOTALS = re.compile(
    r"(?:grand |sub-?)?(?:total(?:s|e|es|t)?|totaal|sum(?:me|ma|s)?|somme|gesamt(?:summe|ergebnis)?"
    r"|итого|[合总總小][计計])(?: général| general)?[ :：]*",
    re.I,
)
csv.field_size_limit(16 * 1024**2)  # a product's body may hold an image


@dataclass(frozen=True)
class Layout:
    """The columns that are read. A name is any of the spellings that "|" separates."""

    title: str
    key: str
    required: Sequence[str]
    texts: Sequence[str]
    numbers: Sequence[str]
    dates: Sequence[str] = ()
    needs_key: bool = True

    def locate(self, header: Sequence[str]) -> dict[str, list[int]]:
        spellings = {
            _plain(spelling): name
            for name in (self.key, *self.texts, *self.numbers, *self.dates)
            for spelling in name.split("|")
        }
        found: dict[str, list[int]] = {}
        for index, cell in enumerate(header):
            if name := spellings.get(_plain(cell)):
                found.setdefault(name, []).append(index)
        return found


class Sheet:
    def __init__(self, text: IO[str], layouts: Sequence[Layout], currency: str) -> None:
        """`currency` is for the rows that name none, and is empty while the shop's is not known."""
        self.text, self.currency = text, currency
        self.spelling = Spelling()
        self.rows = 0
        self._find_header(layouts)
        self.scratch = sqlite3.connect("")  # on disk, and deleted when it is closed
        self.scratch.execute("CREATE TABLE rows (key, number, cells)")
        self.scratch.execute("CREATE TABLE taken (name PRIMARY KEY)")

    def close(self) -> None:
        self.scratch.close()

    def load(self, progress: Callable[[int], None]) -> None:
        """`progress` hears about how many characters have been read."""
        self.scratch.executemany("INSERT INTO rows VALUES (?, ?, ?)", self._keyed(progress))

    def groups(self) -> Iterator[list["Row"]]:
        """The rows that share a key, which sorting in a spreadsheet may have parted."""
        rows = self.scratch.execute("SELECT * FROM rows ORDER BY key, number")
        for _key, group in groupby(rows, lambda row: row[0] or row[1]):  # no key, no group
            yield [Row(self, number, marshal.loads(cells)) for _key, number, cells in group]

    def take(self, name: str) -> bool:
        """True the first time for each name."""
        return bool(self.scratch.execute("INSERT OR IGNORE INTO taken VALUES (?)", [name]).rowcount)

    def fault(self, number: int, column: str, cause: str) -> BadImport:
        index = self.columns.get(column)
        name = column.split("|")[0] if index is None else self.header[index].strip()
        message = _('Row %(row)s, column "%(column)s": %(cause)s.')
        return BadImport(message % {"row": number, "column": name, "cause": cause})

    def _find_header(self, layouts: Sequence[Layout]) -> None:
        self.text.seek(0)
        top = list(islice(iter(lambda: self.text.readline(64 * 1024), ""), HEADER_WITHIN))
        candidates = [
            (layout.locate(cells), layout, delimiter, number, cells)
            for delimiter in DELIMITERS
            for number, line in enumerate(top, 1)
            for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            for layout in layouts
        ]
        best = max(candidates, key=lambda candidate: len(candidate[0]), default=None)
        if best is None or len(best[0]) < 3:
            raise BadImport(
                _(
                    "It does not have the header of Shopify's product, order or customer export. "
                    'If it is one of them in another format, save it as "CSV UTF-8".'
                )
            )
        found, self.layout, self.delimiter, self.header_row, self.header = best
        self.columns = {name: indexes[0] for name, indexes in found.items()}
        for name in (self.layout.key, *self.layout.required):
            if name not in found:
                raise self.fault(
                    self.header_row, name, _("%s needs this column") % _(self.layout.title)
                )
        for name, indexes in found.items():
            if len(indexes) > 1:
                raise self.fault(self.header_row, name, _("there are two columns of this name"))

    def _keyed(self, progress: Callable[[int], None]) -> Iterator[tuple[str, int, bytes]]:
        read = 0
        for number, values in self._below_header():
            size = len(values)
            read += size + len("".join(values))
            cells = {
                name: normalize("NFC", value)
                for name, index in self.columns.items()
                if index < size and values[index] and (value := values[index].strip())
            }
            if "\x00" in "".join(cells.values()):
                name = next(name for name in cells if "\x00" in cells[name])
                raise self.fault(number, name, _("a NUL character cannot be stored"))
            row = Row(self, number, cells)
            for name in self.layout.numbers:
                if name in cells:
                    self.spelling.learn_number(row.text(name))
            for name in self.layout.dates:
                if name in cells:
                    self.spelling.learn_date(row.text(name))
            self.rows += 1
            if self.rows % 1000 == 0:
                progress(read)
            yield row.code(self.layout.key).lower(), number, marshal.dumps(cells)

    def _below_header(self) -> Iterator[tuple[int, list[str]]]:
        """Rows are numbered as a spreadsheet shows them."""
        self.text.seek(0)
        number, width = self.header_row, len(self.header)
        last, short = "", list[int]()
        lines = ((last := line) for line in islice(self.text, self.header_row, None))
        rows = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for number, values in enumerate(rows, self.header_row + 1):
                if "".join(values[width:]).strip():
                    message = _(
                        "Row %(row)s has %(cells)s cells, and the header has %(width)s. "
                        "A value that holds %(mark)s needs quotes round it."
                    )
                    sizes = {"cells": len(values), "width": width}
                    raise BadImport(
                        message % {"row": number, "mark": repr(self.delimiter), **sizes}
                    )
                if values != self.header and any(map(str.strip, values)):
                    cut = len(values) < width and not any(map(TOTALS.fullmatch, values))
                    short += [number] if cut and not short else []
                    yield number, values
        except csv.Error as error:
            message = _(
                "Row %(row)s has a quote out of place, or the file is cut short: %(cause)s."
            )
            raise BadImport(message % {"row": number + 1, "cause": error}) from error
        # Some programs leave off every row's empty last cells, but a download stops in one row.
        if short == [number] and number > self.header_row + 1 and not last.endswith(("\n", "\r")):
            raise BadImport(_("The file is cut short in row %s. Download it again.") % number)


@dataclass(slots=True)
class Row:
    """Reads one row's cells. A blank cell and a column that is not there are alike."""

    sheet: Sheet
    number: int
    cells: dict[str, str]
    currency: str = ""  # if it is not the sheet's

    @property
    def labels(self) -> list[str]:
        """Its cells other than numbers."""
        return [self.text(name) for name in self.cells if name not in self.sheet.layout.numbers]

    @property
    def is_totals(self) -> bool:
        """Numbers, with no word beside them but "Total"."""
        return bool(self.cells) and all(map(TOTALS.fullmatch, self.labels))

    def fault(self, column: str, cause: str) -> BadImport:
        value = self.cells.get(column, "")
        shown = repr(value[:60]) if value else _("a blank")
        return self.sheet.fault(self.number, column, f"{shown} {cause}")

    def text(self, column: str, *, required: bool = False) -> str:
        value = self.cells.get(column, "")
        if value[:1] in ("'", "=") and (guarded := GUARDED.fullmatch(value)):
            value = (guarded[1] or guarded[2] or "").strip()
        if required and not value:
            raise self.fault(column, _("is not allowed here"))
        return value

    def words(self, column: str, *, required: bool = False) -> str:
        """Cut to the length that is stored. The apostrophe of "'90s Tee" is no guard."""
        value = self.text(column, required=required)
        if re.match(r"'\w.*[^\W\d]", raw := self.cells.get(column, "")):
            value = raw
        return " ".join(value.split())[:200].strip()

    def code(self, column: str) -> str:
        value = self.text(column)
        if "+" in value and MANGLED.fullmatch(value):
            raise self.fault(column, _(MANGLED_ADVICE))
        if len(value) > 200:
            raise self.fault(column, _("is longer than 200 characters"))
        return value

    def choice(self, column: str, meanings: Mapping[str, T]) -> T:
        value = re.sub(r"[\s-]+", "_", self.text(column).lower())
        if value not in meanings:
            raise self.fault(column, _("is none of: %s") % ", ".join(filter(None, meanings)))
        return meanings[value]

    def money(self, column: str, *, required: bool = False, signed: bool = False) -> Decimal:
        read = partial(self.sheet.spelling.money, currency=self.currency or self.sheet.currency)
        amount = self._parse(column, read, required) or ZERO
        if amount < 0 and not signed:
            raise self.fault(column, _("is negative"))
        return amount

    def whole(self, column: str, *, required: bool = False) -> int | None:
        return self._parse(column, self.sheet.spelling.whole, required)

    def moment(self, column: str, *, required: bool = False) -> datetime | None:
        return self._parse(column, self.sheet.spelling.moment, required)

    def _parse(self, column: str, parse: Callable[[str], T], required: bool) -> T | None:
        text = self.text(column, required=required)
        try:
            return parse(text) if text else None
        except ValueError as error:
            raise self.fault(column, str(error)) from error


def head_of(rows: Sequence[Row], column: str) -> Row:
    """The one row of a group that has the column filled in, as its first row does."""
    heads = [row for row in rows if column in row.cells] or [rows[0]]
    for row in heads[1:]:
        # Filling a value down is harmless, but two exports pasted together would double the rows.
        repeated = row.cells == heads[0].cells and row.number > heads[0].number + 1
        if repeated or row.cells[column] != heads[0].cells[column]:
            key = row.text(row.sheet.layout.key)
            cause = _("begins %(key)s again, which began in row %(row)s")
            raise row.fault(column, cause % {"key": key, "row": heads[0].number})
    return heads[0]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
