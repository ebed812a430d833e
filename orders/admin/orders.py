"""Orders in the admin. They are read-only here, and change through services."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView
from unfold.decorators import display

from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from orders import models
from orders.admin.columns import address_line, columns_of, inline_of
from orders.admin.row_actions import RowActions, for_each
from orders.admin.ship_page import ship_page
from orders.records import OrderStatus
from orders.stores.builtin import fulfilment, shipping_queue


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
