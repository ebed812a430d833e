"""Reads numbers and dates as spreadsheets write them. A `ValueError` finishes a sentence about one."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from dateutil import parser, tz
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from orders.money import MOST_DECIMALS, ZERO, decimals_of, round_money, tidy, too_fine

MANGLED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
MANGLED_ADVICE = gettext_noop(
    "was shortened by a spreadsheet. Export again, and open the column as text"
)
SCIENTIFIC = re.compile(r"-?\d(?:([.,])(\d{1,20}))?E([+-]\d\d?)", re.IGNORECASE)
WIDE = str.maketrans("−－．，０１２３４５６７８９", "--.,0123456789")
DECORATION = re.compile(r"^([A-Z]{3}\s|[A-Z]{0,2}[$€£¥₹])|([$€£¥₹]|\s[A-Z]{3})$")
SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3})")
NUMBERS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?"),
}
YEAR_LAST = re.compile(r"(\d{1,2})([/.-])\s?(\d{1,2})\2\s?(\d{4}|\d{2})\b")


@dataclass
class Spelling:
    """1.234 and 01/02/2025 are read as the file's other values are, or else refused."""

    decimal_marks: set[str] = field(default_factory=set)
    day_first: set[bool] = field(default_factory=set)

    def learn_number(self, text: str) -> None:
        if len(readings := _readings(text)) == 1:
            self.decimal_marks.update(readings)

    def learn_date(self, text: str) -> None:
        if len(orders := _date_orders(text)) == 1:
            self.day_first |= orders

    def number(self, text: str) -> Decimal:
        readings = _readings(text)
        if not readings:
            raise ValueError(_(MANGLED_ADVICE) if MANGLED.fullmatch(text) else _("is not a number"))
        if len(values := set(readings.values())) == 1:
            return values.pop()
        if len(self.decimal_marks) != 1:
            cause = _(
                "could be %(low)s or %(high)s, and the file does not settle which. "
                "Write it without a thousands separator"
            )
            raise ValueError(cause % {"low": min(values), "high": max(values)})
        return readings[min(self.decimal_marks)]

    def money(self, text: str, currency: str) -> Decimal:
        """With no currency, an amount may be as fine as any currency's."""
        readings, thousandths = _readings(text), decimals_of(currency) == MOST_DECIMALS
        # In dinars 4.750 is plain enough: as thousands it would have its three decimals too.
        plain = thousandths and readings and len(self.decimal_marks) != 1
        amount = min(readings.values(), key=abs) if plain else self.number(text)
        if abs(amount) >= 10**10:
            raise ValueError(_("is too large"))
        rounded = round_money(amount, currency) if currency else tidy(round(amount, MOST_DECIMALS))
        # A spreadsheet holds 14.55 as 14.550000000000001, and sometimes writes that.
        if abs(amount - rounded) > Decimal("1e-6"):
            raise ValueError(too_fine(currency) if currency else _("has too many decimal places"))
        return rounded

    def whole(self, text: str) -> int:
        if (number := self.number(text)) != int(number):
            raise ValueError(_("is not a whole number"))
        return int(number)

    def moment(self, text: str) -> datetime:
        """One without an offset is in the shop's time zone."""
        orders = _date_orders(text)
        if len(orders) == 2 and len(orders := self.day_first) != 1:
            cause = _(
                "could have the day or the month first, and the file does not settle which. "
                "Write dates as 2025-12-31"
            )
            raise ValueError(cause)
        try:
            at = _parse_date(text, day_first=True in orders)
        except (ValueError, OverflowError) as error:
            raise ValueError(_("is not a date such as 2025-12-31 09:55:16 -0400")) from error
        return at if at.tzinfo else timezone.make_aware(at, timezone.get_default_timezone())


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that fits."""
    text = text.translate(WIDE)
    # 1.29999E+03 still has its cents. 1.30E+03 has lost them.
    if match := SCIENTIFIC.fullmatch(text):
        value = Decimal(text.replace(",", ".")) or ZERO
        if not value or len(match[2] or "") - int(match[3]) >= 2:
            return dict.fromkeys(match[1] or ".,", value)
    negative = text.startswith("-") or (text.startswith("(") and text.endswith(")"))
    text = text.strip("()") if text.startswith("(") and negative else text
    text = DECORATION.sub("", text[1:] if text[:1] in ("+", "-") else text).strip()
    digits = SPACING.sub("", text)
    return {
        mark: Decimal(digits.replace(other, "").replace(mark, ".")) * (-1 if negative else 1)
        for mark, other in ((".", ","), (",", "."))
        if 0 < len(digits) < 40 and NUMBERS[mark].fullmatch(digits)
    }


def _date_orders(text: str) -> set[bool]:
    """Whether the day can come first. Empty when it makes no difference."""
    if not (match := YEAR_LAST.match(text)) or int(match[1]) == int(match[3]):
        return set()
    first, second = int(match[1]), int(match[3])
    if second > 12:
        return {False}
    return {True} if first > 12 or match[2] == "." else {True, False}


def _parse_date(text: str, day_first: bool) -> datetime:
    if re.match(r"20\d\d-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d{4}$", text):  # as exported, and fast
        return datetime.fromisoformat(text.replace(" ", "T", 1).replace(" ", ""))
    # dateutil reads GMT-4 as four hours ahead, and fills in whatever part is missing.
    text = re.sub(r"(GMT|UTC)(?=[+-])", "", text)
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2001, 1, 1), datetime(2003, 3, 3))  # noqa: DTZ001
    )
    if one != other or not 1970 < one.year < 2200:
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
    if name and offset is None:
        raise ValueError(name)  # "CST" is in Chicago, and in China
    return None if offset is None else tz.tzoffset(None, offset)
