"""Checks on the amounts that staff type in the admin."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.core.validators import MinValueValidator
from django.http import HttpRequest

from orders import models
from orders.fields import MoneyField
from orders.money import is_payable, too_fine


class InShopCurrency:
    """For pages that edit amounts: none may be negative, or finer than the shop's smallest coin."""

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, MoneyField):
            kwargs["validators"] = [MinValueValidator(0), require_payable]
        return super().formfield_for_dbfield(db_field, request, **kwargs)  # type: ignore[misc]


def require_payable(amount: Decimal) -> None:
    with suppress(InvalidOperation):  # it has too many digits, which the field itself says
        if not is_payable(amount, currency := models.Shop.load().currency):
            raise forms.ValidationError(f"{amount} {too_fine(currency)}.")
