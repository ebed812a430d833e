"""Returns and refunds in the admin."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from orders import models
from orders.admin.columns import columns_of
from orders.admin.row_actions import RowActions, for_each
from orders.money import write_money
from orders.records import ReturnStatus
from orders.stores.builtin import returns, shipping_queue
from orders.writes import Quote

OF_ITS_ORDER = ["order__number", "order__customer__name", "order__customer__email"]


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
