"""The shop in the admin. Orders and money are read-only here: they change through services."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.validators import MinValueValidator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin, TabularInline
from unfold.decorators import display
from unfold.widgets import UnfoldAdminTextInputWidget

from audit.admin import ReadOnly
from audit.concurrent_edits import MergesEdits, MergingForm
from audit.edits import Audited
from audit.lists import LongList
from audit.trail import Actor
from orders import models
from orders.builtin import fulfilment, returns
from orders.errors import Refusal
from orders.fields import MoneyField
from orders.money import is_payable, too_fine, write_money
from orders.records import Address
from orders.writes import Quote

OF_ITS_ORDER = ["order__number", "order__customer__name", "order__customer__email"]


class SingleRow:
    """For settings: the list goes straight to the one row."""

    model: Any
    saved_message = _("Saved.")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(f"{self.model.load().pk}/change/")

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        messages.success(request, self.saved_message)
        return redirect(request.path)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def for_each(request: Any, rows: QuerySet[Any], service: Callable[..., None], name: str) -> None:
    for row in rows:
        try:
            service(**{name: row}, actor=Actor.staff(request.user))
            messages.success(request, _("%(row)s: done.") % {"row": row})
        except Refusal as refusal:
            messages.error(request, f"{row}: {refusal.message}")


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
    return type(f"{model.__name__}Rows", (ReadOnly, TabularInline), options)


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


@admin.display(description=_("address"))
def address_line(row: models.Order | models.Customer) -> str:
    return str(Address(**row.address)) if row.address else "-"


class ShipForm(forms.Form):
    carrier = forms.CharField(label=_("Carrier"), max_length=200, widget=UnfoldAdminTextInputWidget)
    tracking = forms.CharField(
        label=_("Tracking"), max_length=200, widget=UnfoldAdminTextInputWidget
    )


@admin.register(models.Order)
class OrderAdmin(ReadOnly, LongList):
    list_display = ["number", "customer", "state", "placed_at", "flagged"]
    list_filter = ["status", "flagged"]
    list_select_related = ["customer"]
    ordering = ["-placed_at"]
    search_keys = ["number", Lower("customer__email")]
    search_fields = ["number", "customer__name", "customer__email"]
    actions = ["ship", "deliver", "clear_flag"]
    sums = columns_of(models.Order, "shipping", "tax", "discount")
    readonly_fields = ["ships_to", *sums]
    fields = [
        ("number", "customer", "status"),
        ("placed_at", "shipped_at", "delivered_at"),
        tuple(sums),
        ("ships_to", "coupon", "flagged"),
    ]
    inlines = [
        inline_of(models.Line, "variant", "quantity", "unit_price", "discount", "tax", "claimed"),
        inline_of(
            models.Parcel, "carrier", "tracking", "shipped_at", "promised_at", "delivered_at"
        ),
        inline_of(models.Payment, "provider", "method", "reference", "amount", "refunded"),
        inline_of(models.Refund, "amount", "kind", "to", "pending", "at"),
    ]
    ships_to = staticmethod(address_line)

    @display(  # type: ignore[untyped-decorator]
        description=_("status"),
        label={"paid": "warning", "shipped": "info", "delivered": "success", "cancelled": ""},
    )
    def state(self, order: models.Order) -> tuple[str, str]:
        return order.status, order.get_status_display()

    def has_ship_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("orders.ship_order")

    @admin.action(description=_("Mark as shipped"), permissions=["ship"])
    def ship(self, request: HttpRequest, orders: QuerySet[models.Order]) -> HttpResponse | None:
        if len(orders) != 1:
            messages.error(
                request, _("Ship one order at a time: each has its own tracking number.")
            )
            return None
        form = ShipForm(request.POST if "tracking" in request.POST else None)
        if form.is_valid():
            for_each(request, orders, partial(fulfilment.ship_order, **form.cleaned_data), "order")
            return None
        context = {
            "form": form,
            "order": orders[0],
            "title": _("Mark as shipped"),
            "opts": self.opts,
        }
        return render(
            request, "admin/ship_order.html", self.admin_site.each_context(request) | context
        )

    @admin.action(description=_("Mark as delivered"), permissions=["ship"])
    def deliver(self, request: HttpRequest, orders: QuerySet[models.Order]) -> None:
        for_each(request, orders, fulfilment.deliver_order, "order")

    def has_clear_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("escalations.supervise")

    @admin.action(description=_("Clear the fraud flag"), permissions=["clear"])
    def clear_flag(self, request: HttpRequest, orders: QuerySet[models.Order]) -> None:
        for_each(request, orders, fulfilment.clear_flag, "order")


@admin.register(models.Return)
class ReturnAdmin(ReadOnly, LongList):
    list_display = ["code", "order", "items", "money", "reason", "status", "pickup", "created_at"]
    list_filter = ["status", "exchange"]
    ordering = ["-created_at"]
    search_keys = ["code", "order", Lower("order__customer__email")]
    search_fields = ["code", *OF_ITS_ORDER]
    search_help_text = _("Scan a slip's barcode, or type an order number")
    fields = list_display
    actions = ["receive", "cancel"]

    @admin.display(description=_("items"))
    def items(self, goods: models.Return) -> str:
        return "; ".join(map(str, Quote(**goods.quote).items))

    @admin.display(description=_("to refund"))
    def money(self, goods: models.Return) -> str:
        quote = Quote(**goods.quote)
        return write_money(quote.refunded - quote.charged, quote.currency)

    def has_receive_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("orders.receive_return")

    @admin.action(description=_("Mark as received: refund or replace"), permissions=["receive"])
    def receive(self, request: HttpRequest, rows: QuerySet[models.Return]) -> None:
        for_each(request, rows, returns.receive_return, "goods")

    @admin.action(description=_("Cancel: the goods are not coming"), permissions=["receive"])
    def cancel(self, request: HttpRequest, rows: QuerySet[models.Return]) -> None:
        for_each(request, rows, returns.cancel_return, "goods")


@admin.register(models.Refund)
class RefundAdmin(ReadOnly, LongList):
    list_display = columns_of(models.Refund, "order", "amount", "kind", "to", "pending", "at")
    fields = readonly_fields = list_display
    list_filter = ["pending", "kind"]
    ordering = ["-id"]
    search_keys = ["order", Lower("order__customer__email")]
    search_fields = OF_ITS_ORDER


@admin.register(models.Customer)
class CustomerAdmin(ReadOnly, LongList):
    list_display = ["id", "name", "email", "tier", "guest"]
    ordering = ["id"]
    search_keys = ["id", Lower("email")]
    search_fields = ["email", "name"]
    readonly_fields = ["lives_at"]
    fields = [("id", "name", "tier"), ("email", "phone", "lives_at")]
    inlines = [
        inline_of(models.PaymentMethod, "label", "provider", "balance"),
        inline_of(models.Order, "number", "status", "placed_at"),
    ]
    lives_at = staticmethod(address_line)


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
    fields = ["sku", "options", "price", "stock"]
    readonly_fields = ["options"]
    hide_title = True
    extra = max_num = 0
    can_delete = False


@admin.register(models.Product)
class ProductAdmin(Audited, MergesEdits, LongList):
    list_display = ["title", "category", "returnable"]
    list_filter = ["category", "returnable"]
    ordering = ["title"]
    search_keys = ["variants__sku"]
    search_fields = ["title"]
    fields = ["title", "category", "description", "returnable", "specs"]
    readonly_fields = ["specs"]
    inlines = [VariantRows]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # products come from an import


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


class ShopForm(forms.ModelForm[models.Shop]):
    def clean_tax_percent(self) -> Decimal:
        percent: Decimal = self.cleaned_data["tax_percent"]
        MinValueValidator(0)(percent)
        return percent


@admin.register(models.Shop)
class ShopAdmin(InShopCurrency, Audited, SingleRow, MergesEdits, ModelAdmin):
    form = ShopForm
    readonly_fields = ["currency"]
