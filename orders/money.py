"""Amounts: their type, their rounding and how they are written."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from babel.numbers import format_currency
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, Field

ZERO = Decimal("0.00")
MOST_DECIMALS = 3
BOUNCES_WITHIN = timedelta(days=35)  # a bank has about 30 days to send a refund back
# From ISO 4217, where the rest have two. Babel's figures leave out coins that prices still use.
DECIMALS = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW"], 0),
    **dict.fromkeys(["PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"], 0),
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
}


def tidy(amount: Decimal) -> Decimal:
    """Spell an amount with two decimals, and a third only if it has one."""
    short = amount.quantize(ZERO)
    return short if short == amount else amount.normalize()


Money = Annotated[
    Decimal,
    Field(ge=0, max_digits=10 + MOST_DECIMALS, decimal_places=MOST_DECIMALS, lt=10**10),
    AfterValidator(tidy),
]


def decimals_of(currency: str) -> int:
    return DECIMALS.get(currency, 2)


def smallest_coin(currency: str) -> Decimal:
    return Decimal(1).scaleb(-decimals_of(currency))


def round_money(amount: Decimal, currency: str) -> Decimal:
    """Round to the currency's smallest coin: yen have no cents."""
    return tidy(amount.quantize(smallest_coin(currency), ROUND_HALF_UP))


def is_payable(amount: Decimal, currency: str) -> bool:
    return not amount % smallest_coin(currency)


def too_fine(currency: str) -> str:
    """Finish a sentence about an amount that the currency cannot pay."""
    names = {"currency": currency, "count": decimals_of(currency)}
    return _("has more decimal places than %(currency)s, which has %(count)s") % names


def amounts_in(value: object, path: str = "") -> Iterator[tuple[str, Decimal]]:
    """Yield every decimal in a record, with its place in it, such as `lines[0].unit_price`."""
    if isinstance(value, Decimal):
        yield path.lstrip("."), value
    elif isinstance(value, BaseModel):
        for name, part in value:
            yield from amounts_in(part, f"{path}.{name}")
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from amounts_in(part, f"{path}[{index}]")


def write_money(amount: Decimal, currency: str) -> str:
    """Write an amount for a person. It is never rounded, so what is shown is what is booked."""
    locale = to_locale(get_language() or "en")
    return format_currency(amount, currency, locale=locale, decimal_quantization=False)
