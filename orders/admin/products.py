"""Products and their variants in the admin."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline

from audit.admin.concurrent_edits import MergesEdits, MergingForm
from audit.admin.edits import Audited
from audit.admin.lists import LongList
from orders import models
from orders.admin.amounts import InShopCurrency


class VariantForm(MergingForm):
    """It saves only what staff changed on the page, because stock goes on selling while it is open."""

    moving = ["stock"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "sku" in self.fields:
            # Not disabled: a browser would then leave out the key by which the row is found.
            self.fields["sku"].widget.attrs["readonly"] = True

    def clean(self) -> dict[str, Any] | None:
        if self.instance._state.adding:
            raise forms.ValidationError(_("This product no longer has this SKU. Reload the page."))
        return super().clean()

    def save(self, commit: bool = True) -> Any:
        self.instance.save(update_fields=self.changed_data)
        return self.instance


class VariantRows(InShopCurrency, TabularInline):
    model = models.Variant
    form = VariantForm
    fields = ["sku", "version", "price", "stock"]
    readonly_fields = ["version"]
    hide_title = True
    extra = max_num = 0
    can_delete = False
    verbose_name_plural = _("variants")

    @admin.display(description=_("options"))
    def version(self, variant: models.Variant) -> str:
        return ", ".join(f"{name}: {value}" for name, value in variant.options.items()) or "-"


@admin.register(models.Product)
class ProductAdmin(Audited, MergesEdits, LongList):
    list_display = ["title", "category", "returnable"]
    list_filter = ["category", "returnable"]
    ordering = ["title"]
    search_keys = ["variants__sku"]
    search_fields = ["title"]
    fields = ["title", "category", "description", "returnable", "specifications"]
    readonly_fields = ["specifications"]
    inlines = [VariantRows]

    @admin.display(description=_("specifications"))
    def specifications(self, product: models.Product) -> str:
        return format_html_join("", "<p>{}: {}</p>", product.specs.items()) or "-"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # products come from an import
