"""The shop in the admin. Orders and money are read-only here: they change through services."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.core.validators import MinValueValidator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.utils.formats import number_format
from django.utils.html import format_html_join
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView
from unfold.admin import ModelAdmin, TabularInline
from unfold.decorators import display

from audit.admin.concurrent_edits import MergesEdits, MergingForm
from audit.admin.edits import Audited
from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from audit.trail.events import Actor
from orders import models
from orders.errors import Refusal
from orders.fields import MoneyField
from orders.money import is_payable, too_fine, write_money
from orders.records import Address, OrderStatus, ReturnStatus
from orders.row_actions import RowActions
from orders.ship_page import ship_page
from orders.stores.builtin import fulfilment, returns, shipping_queue
from orders.writes import Quote

OF_ITS_ORDER = ["order__number", "order__customer__name", "order__customer__email"]

# Django would add an English "s" to the singular, in any language.
PLURALS = {
    models.Line: _("lines"),
    models.Parcel: _("parcels"),
    models.Payment: _("payments"),
    models.PaymentMethod: _("payment methods"),
}


class SingleRow:
    """For settings: the list goes straight to the one row."""

    model: Any
    saved_message = _("Saved.")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(f"{self.model.load().pk}/change/")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context["show_save_and_continue"] = False  # saving stays on the page anyway
        return super().render_change_form(request, context, *args, **kwargs)  # type: ignore[misc]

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
    options["verbose_name_plural"] = PLURALS.get(model, model._meta.verbose_name_plural)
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


class ToShip(admin.SimpleListFilter):
    title, parameter_name = _("shipping"), "to_ship"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("To ship"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(shipping_queue.waits_to_ship()) if self.value() else queryset


@admin.register(models.Order)
class OrderAdmin(ReadOnly, RowActions, LongList):
    list_display = ["number", "customer", "state", "placed_at", "fraud"]
    list_filter = [ToShip, "status", "flagged"]
    list_select_related = ["customer"]
    ordering = ["-placed_at"]
    search_keys = ["number", Lower("customer__email")]
    search_fields = ["number", "customer__name", "customer__email"]
    actions = ["ship", "deliver", "clear_flag"]
    sums = columns_of(models.Order, "shipping", "tax", "discount")
    readonly_fields = ["ships_to", "fraud", *sums]
    fields = [
        ("number", "customer"),
        ("status", "fraud"),
        "ships_to",
        ("placed_at", "shipped_at"),
        ("delivered_at", "coupon"),
        tuple(sums),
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
    def state(self, order: Any) -> tuple[str, Any]:
        if order.replacement_waits:
            return "paid", _("Replacement to ship")
        return order.status, order.get_status_display()

    @admin.display(description=_("flagged for fraud"), ordering="flagged")
    def fraud(self, order: models.Order) -> str:
        """Django's tick would be green for a flagged order, and its cross red for a safe one."""
        label = {"text": _("Flagged"), "variant": "danger", "icon": "flag"}
        return render_to_string("unfold/helpers/label.html", label) if order.flagged else "-"

    def get_queryset(self, request: HttpRequest) -> QuerySet[models.Order]:
        orders: QuerySet[models.Order] = super().get_queryset(request)
        return orders.annotate(replacement_waits=shipping_queue.has_replacement_to_ship())

    def get_urls(self) -> list[Any]:
        for_staff = self.admin_site.admin_view
        return [
            path("to-ship/", for_staff(RedirectView.as_view(url="../?to_ship=yes"))),
            path("<path:object_id>/ship/", for_staff(self.ship_view), name="ship-order"),
            *super().get_urls(),
        ]

    def actions_for(self, order: models.Order) -> dict[str, bool]:
        travelling = order.parcels.filter(shipped_at__isnull=False, delivered_at=None).exists()
        return {
            "ship": models.Order.objects.filter(
                shipping_queue.waits_to_ship(), pk=order.pk
            ).exists(),
            "deliver": travelling or order.status == OrderStatus.SHIPPED,
            "clear_flag": order.flagged,
        }

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if self.actions_for(order := context["original"])["ship"]:
            context["cautions"] = shipping_queue.list_cautions(order)
        return super().render_change_form(request, context, *args, **kwargs)

    def has_ship_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("orders.ship_order")

    @admin.action(description=_("Mark as shipped"), permissions=["ship"])
    def ship(self, request: HttpRequest, orders: QuerySet[models.Order]) -> HttpResponse | None:
        if len(orders) != 1:
            messages.error(
                request, _("Ship one order at a time: each has its own tracking number.")
            )
            return None
        if "tracking" in request.POST:
            return ship_page(request, orders[0], then=request.get_full_path())
        page = reverse("admin:ship-order", args=[quote(orders[0].pk)])
        if request.path.endswith("/act/"):
            return redirect(page)
        return redirect(f"{page}?{urlencode({'list': request.GET.urlencode()})}")

    def ship_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """It leads back to the order, or to the list as that was filtered."""
        if not self.has_ship_permission(request):
            raise PermissionDenied
        order = get_object_or_404(models.Order, pk=unquote(object_id))
        then = reverse("admin:orders_order_change", args=[quote(order.pk)])
        if "list" in request.GET:
            then = f"{reverse('admin:orders_order_changelist')}?{request.GET['list']}"
        return ship_page(request, order, then=then)

    @admin.action(description=_("Mark as delivered"), permissions=["ship"])
    def deliver(self, request: HttpRequest, orders: QuerySet[models.Order]) -> None:
        for_each(request, orders, fulfilment.deliver_order, "order")

    def has_clear_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("escalations.supervise")

    @admin.action(description=_("Clear the fraud flag"), permissions=["clear"])
    def clear_flag(self, request: HttpRequest, orders: QuerySet[models.Order]) -> None:
        for_each(request, orders, fulfilment.clear_flag, "order")


@admin.register(models.Return)
class ReturnAdmin(ReadOnly, RowActions, LongList):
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

    def actions_for(self, goods: models.Return) -> dict[str, bool]:
        return dict.fromkeys(["receive", "cancel"], goods.status == ReturnStatus.REQUESTED)

    def has_receive_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("orders.receive_return")

    @admin.action(description=_("Mark as received: refund or replace"), permissions=["receive"])
    def receive(self, request: HttpRequest, rows: QuerySet[models.Return]) -> None:
        orders = models.Order.objects.filter(pk__in=[goods.order_id for goods in rows])
        for_each(request, rows, returns.receive_return, "goods")
        for order in orders.filter(shipping_queue.has_replacement_to_ship()):
            messages.info(request, _("The replacement for order %s is under “To ship”.") % order)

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
    fields = [("id", "tier"), ("name", "phone"), "email", "lives_at"]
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
