"""Columns and inline rows for pages that only show."""

from typing import Any

from django.contrib import admin
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline

from audit.admin.read_only import ReadOnly
from orders import models
from orders.fields import MoneyField
from orders.records import Address

# Django would add an English "s" to the singular, in any language.
PLURALS = {
    models.Line: _("lines"),
    models.Parcel: _("parcels"),
    models.Payment: _("payments"),
    models.PaymentMethod: _("payment methods"),
}


def columns_of(model: type[Any], *names: str) -> list[Any]:
    """Name the fields that a page only shows. Django would give every amount three decimals."""

    def column(name: str) -> Any:
        field = model._meta.get_field(name)
        if not isinstance(field, MoneyField):
            return name

        @admin.display(description=field.verbose_name, ordering=name)
        def amount(row: Any) -> str:
            return "-" if (value := getattr(row, name)) is None else number_format(value)

        amount.__name__ = name
        return amount

    return [column(name) for name in names]


def inline_of(model: type[Any], *names: str) -> type[TabularInline]:
    fields = columns_of(model, *names)
    options = {"model": model, "fields": fields, "readonly_fields": fields, "hide_title": True}
    options["verbose_name_plural"] = PLURALS.get(model, model._meta.verbose_name_plural)
    return type(f"{model.__name__}Rows", (ReadOnly, TabularInline), options)


@admin.display(description=_("address"))
def address_line(row: models.Order | models.Customer) -> str:
    return str(Address(**row.address)) if row.address else "-"
