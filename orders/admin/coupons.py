"""Coupons in the admin."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from orders import models
from orders.admin.amounts import InShopCurrency
from orders.admin.columns import columns_of


class CouponForm(forms.ModelForm[models.Coupon]):
    def clean_code(self) -> str:
        """Customers may type a code in either case."""
        code: str = self.cleaned_data["code"]
        if taken := models.Coupon.objects.filter(code__iexact=code).first():
            raise forms.ValidationError(_("There is already a coupon %s.") % taken.code)
        return code

    def clean_percent(self) -> int:
        percent: int = self.cleaned_data["percent"]
        if percent > 100:
            raise forms.ValidationError(_("A coupon can take off 100 percent at most."))
        return percent

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("percent") == self.cleaned_data.get("amount") == 0:
            self.add_error("percent", _("Give a percentage or an amount to take off."))
        return super().clean()


@admin.register(models.Coupon)
class CouponAdmin(InShopCurrency, Audited, MergesEdits, ModelAdmin):
    form = CouponForm
    fields = ["code", "percent", "amount", "minimum", "expires_at"]
    list_display = columns_of(models.Coupon, "code", "percent", "amount", "minimum", "expires_at")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Orders name the code that they used, which is how it is spent only once."""
        return ["code"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        fixed = _("A code cannot be changed once it is saved. For another code, add a coupon.")
        return super().get_form(request, obj, help_texts={"code": fixed}, **kwargs)
