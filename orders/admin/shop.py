"""The shop's own settings in the admin."""

from decimal import Decimal

from django import forms
from django.contrib import admin
from django.core.validators import MinValueValidator
from unfold.admin import ModelAdmin

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from orders import models
from orders.admin.amounts import InShopCurrency
from orders.admin.single_row import SingleRow


class ShopForm(forms.ModelForm[models.Shop]):
    def clean_tax_percent(self) -> Decimal:
        percent: Decimal = self.cleaned_data["tax_percent"]
        MinValueValidator(0)(percent)
        return percent


@admin.register(models.Shop)
class ShopAdmin(InShopCurrency, Audited, SingleRow, MergesEdits, ModelAdmin):
    form = ShopForm
    readonly_fields = ["currency"]
