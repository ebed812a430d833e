"""Amounts: their type, their rounding and how they are written."""

from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from babel.numbers import format_currency, get_currency_precision
from django.utils.translation import get_language, to_locale
from pydantic import AfterValidator, Field

ZERO = Decimal("0.00")
BOUNCES_WITHIN = timedelta(days=35)  # a bank has about 30 days to send a refund back

Money = Annotated[
    Decimal,
    Field(ge=0, max_digits=12, decimal_places=2, lt=10**10),
    AfterValidator(lambda amount: amount.quantize(ZERO)),
]


def round_money(amount: Decimal, currency: str) -> Decimal:
    """To the currency's smallest coin: yen have no cents."""
    coin = Decimal(1).scaleb(-min(get_currency_precision(currency), 2))
    return amount.quantize(coin, ROUND_HALF_UP).quantize(ZERO)


def write_money(amount: Decimal, currency: str) -> str:
    return format_currency(amount, currency, locale=to_locale(get_language() or "en"))
