"""Matches what somebody typed against a customer's real order numbers, whatever their form."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from orders.records import Order, Record

HAN = r"\u4e00-\u9fff"
RUN = re.compile(rf"\d+|[{HAN}]|[^\W\d_{HAN}]+")
CALENDAR = re.compile(r"(?:19|20)\d\d(?:[01]\d(?:[0-3]\d)?)?")
MAX_RUNS = 12  # a number with more, such as a UUID, is matched only whole
MIN_CODE = 6  # a shorter tracking number is a placeholder, such as "n/a"

Runs = tuple[str, ...]


class OrderName(Record):
    """An order's number, and the other codes by which its customer may know it."""

    number: str
    aliases: tuple[str, ...] = ()

    @classmethod
    def of(cls, order: Order) -> "OrderName":
        codes = [*(each.tracking for each in order.parcels), *(each.code for each in order.returns)]
        real = [code for code in codes if len(code) >= MIN_CODE and " " not in code]
        return cls(number=order.number, aliases=(*order.aliases, *real))


class Fit(IntEnum):
    """How well a reference fits a number. The best fit hides the others."""

    EXACT = 0
    BUT_FOR_CASE = 1
    WHOLE = 2  # with other separators, or none
    PART = 3  # its digits alone, or an alias


class Spelling(NamedTuple):
    number: str
    runs: Runs
    fit: Fit


def runs_of(text: str) -> Runs:
    """The runs of letters and of digits: "#Shop-1301b" is "shop", "1301" and "b"."""
    return tuple(RUN.findall(unicodedata.normalize("NFKC", text).casefold()))


def main_digits(runs: Runs) -> list[str]:
    """The runs that tell one order from the next, as opposed to a year or a part number."""
    digits = [run for run in runs if run.isdecimal()]
    return [run for run in digits if len(run) > 2 and not CALENDAR.fullmatch(run)] or digits


class OrderNumbers:
    """One customer's order numbers."""

    def __init__(self, names: Iterable[OrderName] = ()) -> None:
        self.names = list(names)

    @cached_property
    def _spellings(self) -> dict[str, list[Spelling]]:
        spellings = defaultdict(list)
        for name in self.names:
            for spelling in _spell(name):
                spellings["".join(spelling.runs)].append(spelling)
        return spellings

    @cached_property
    def longest(self) -> int:
        """The most letters and digits that a reference to one of them can have."""
        return max(map(len, self._spellings), default=0)

    def match(self, typed: str) -> list[str]:
        """The numbers that it can mean: none, one or several. A near miss is no match."""
        if exact := [name.number for name in self.names if name.number == typed]:
            return exact
        runs = runs_of(typed)
        fits = [
            (_fit(typed, spelling), spelling.number)
            for spelling in self._spellings.get("".join(runs), ())
            if _breaks_agree(typed, runs, spelling.runs)
        ]
        best = min((fit for fit, _number in fits), default=None)
        return list(dict.fromkeys(number for fit, number in fits if fit == best))

    def may_match(self, joined_runs: str) -> bool:
        """A quick test, for going through a whole message."""
        return joined_runs in self._spellings

    def spell(self, typed: str) -> str:
        """The real number if there is just one, or else what was typed."""
        numbers = self.match(typed)
        return numbers[0] if len(numbers) == 1 else typed


def _spell(name: OrderName) -> Iterator[Spelling]:
    runs = runs_of(name.number)
    yield Spelling(name.number, runs, Fit.WHOLE)
    parts = {runs_of(alias) for alias in name.aliases}
    main = main_digits(runs) if len(runs) <= MAX_RUNS else []
    for at in (at for at, run in enumerate(runs) if run in main):
        for start in range(at + 1):
            for end in range(at + 1, len(runs) + 1):
                part = runs[start:end]
                parts |= {part, tuple(run.lstrip("0") or run for run in part)}
    yield from (Spelling(name.number, part, Fit.PART) for part in parts - {runs, ()})


def _fit(typed: str, spelling: Spelling) -> Fit:
    if spelling.fit is Fit.PART:
        return Fit.PART
    mine, theirs = (
        unicodedata.normalize("NFKC", each).strip().lstrip("#") for each in (typed, spelling.number)
    )
    if mine == theirs:
        return Fit.EXACT
    if mine.casefold() == theirs.casefold():
        return Fit.BUT_FOR_CASE
    # "13081" is no better a fit for 1308.1 than for SHOP-13081.
    return Fit.WHOLE if runs_of(typed) == spelling.runs else Fit.PART


def _breaks_agree(typed: str, runs: Runs, real: Runs) -> bool:
    """A separator may be left out. But "10.02" and "10/02" are not order 1002."""
    breaks, real_breaks = (set(accumulate(map(len, each))) for each in (runs, real))
    in_groups = min(map(len, runs), default=0) > 2 and not re.search(r"[.,/:]", typed)
    return breaks <= real_breaks or in_groups  # as in "1234 5678"
