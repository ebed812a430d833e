"""The column that holds an amount in any currency."""

from decimal import Decimal
from typing import Any, TypeVar

from django.db import models

from orders.money import MOST_DECIMALS, tidy

Amount = TypeVar("Amount", Decimal, Decimal | None)


class MoneyField(models.DecimalField[Amount, Amount]):
    def __init__(self, *args: Any, **options: Any) -> None:
        options |= {"max_digits": 10 + MOST_DECIMALS, "decimal_places": MOST_DECIMALS}
        super().__init__(*args, **options)

    def from_db_value(self, value: Decimal | None, *_source: Any) -> Decimal | None:
        # SQLite adds decimals as floats, so a sum can come back with more places.
        return None if value is None else tidy(round(value, MOST_DECIMALS))
