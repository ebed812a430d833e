"""Columns and inline rows for pages that only show."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.forms import ModelForm
from django.urls import reverse
from django.utils.formats import number_format
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline

from audit.admin.read_only import ReadOnly
from orders import models
from orders.fields import MoneyField
from orders.records import Address

LINK = '<a class="text-primary-600 underline dark:text-primary-500" href="{}">{}</a>'

# Django would add an English "s" to the singular, in any language.
PLURALS = {
    "line": _("lines"),
    "message": _("messages"),
    "parcel": _("parcels"),
    "payment": _("payments"),
    "paymentmethod": _("payment methods"),
}


class Labels(ModelForm[Any]):
    """Names the fields that their models leave in English."""

    class Meta:
        labels = {
            "at": _("Time"),
            "author": _("Author"),
            "conversation": _("Conversation"),
            "method": _("Payment method"),
            "text": _("Text"),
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
    """Django would hide a row's key, so that is shown as a link to the row's own page."""
    opts = model._meta

    @admin.display(description=opts.pk.verbose_name)
    def link(row: Any) -> str:
        page = reverse(f"admin:{opts.app_label}_{opts.model_name}_change", args=[quote(row.pk)])
        return format_html(LINK, page, row.pk)

    fields = [link if each == opts.pk.name else each for each in columns_of(model, *names)]
    options = {"model": model, "fields": fields, "readonly_fields": fields, "hide_title": True}
    options["verbose_name_plural"] = PLURALS.get(opts.model_name, opts.verbose_name_plural)
    options["form"] = Labels
    return type(f"{model.__name__}Rows", (ReadOnly, TabularInline), options)


@admin.display(description=_("address"))
def address_line(row: models.Order | models.Customer) -> str:
    return str(Address(**row.address)) if row.address else "-"
