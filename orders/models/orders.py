"""Orders, with their lines, parcels and returns, and the writes that were performed."""

from decimal import Decimal

from django.db import models
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.fields import MoneyField
from orders.models.columns import check, money, one_of
from orders.models.customers import Customer
from orders.models.products import Variant
from orders.money import ZERO
from orders.records import OrderStatus, Reason, ReturnStatus


class Order(models.Model):
    number = models.CharField(_("number"), primary_key=True, max_length=200)
    customer = models.ForeignKey(
        Customer, models.PROTECT, related_name="orders", verbose_name=_("customer")
    )
    status = one_of(_("status"), OrderStatus)
    currency = models.CharField(_("currency"), max_length=3)
    flagged = models.BooleanField(_("flagged for fraud"), default=False)
    placed_at = models.DateTimeField(_("placed"), db_index=True)
    promised_at = models.DateTimeField(_("promised by"), null=True, blank=True)
    shipped_at = models.DateTimeField(_("shipped"), null=True, blank=True)
    delivered_at = models.DateTimeField(_("delivered"), null=True, blank=True)
    address = models.JSONField(_("address"), null=True, blank=True)
    shipping = money(_("shipping"), default=ZERO)
    tax = money(_("tax"), default=ZERO)
    discount = money(_("discount"), default=ZERO)
    coupon = models.CharField(_("coupon"), max_length=200, blank=True)
    # Set for an order that belongs to another system, where only staff can change it.
    as_of = models.DateTimeField(_("exported from another system"), null=True, blank=True)
    # Once it is set, an import leaves the order's contents alone: the file cannot know of the change.
    changed_here = models.BooleanField(default=False, editable=False)
    redirected_here = models.BooleanField(default=False, editable=False)  # the same for its address
    replaced_address = models.JSONField(null=True, editable=False)
    # What the shop last said, to tell news from a repeat. See `orders.conflicts.detection`.
    reported_status = models.CharField(max_length=20, blank=True, editable=False)
    reported_contents = models.CharField(max_length=16, blank=True, editable=False)
    reported_refunded = MoneyField[Decimal | None](null=True, editable=False)
    # How much of the refunds made here the shop's figure has been taken to include.
    refunds_matched = MoneyField[Decimal](default=ZERO, editable=False)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        permissions = [("ship_order", "Can mark an order shipped or delivered")]
        constraints = [
            check("order_sums_not_negative", shipping__gte=0, tax__gte=0, discount__gte=0)
        ]

    def __str__(self) -> str:
        return self.number


class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    position = models.PositiveIntegerField(_("line"))
    variant = models.ForeignKey(Variant, models.PROTECT, verbose_name=_("SKU"))
    quantity = models.PositiveIntegerField(_("quantity"))
    unit_price = money(_("unit price"))
    title = models.CharField(_("sold as"), max_length=200, blank=True)  # if an export said
    claimed = models.PositiveIntegerField(_("refunded or returned"), default=0)
    discount = money(_("discount"), default=ZERO)  # as in `orders.records.Line`
    tax = MoneyField[Decimal | None](_("tax"), null=True, blank=True)
    inherited = money(_("paid, for a replacement"), null=True, blank=True)
    requires_shipping = models.BooleanField(_("needs shipping"), default=True, db_default=True)

    class Meta:
        ordering = ["position"]
        verbose_name = _("line")
        constraints = [
            models.UniqueConstraint(fields=["order", "position"], name="one_line_a_position"),
            check("compensated_once", claimed__lte=F("quantity")),
        ]

    def __str__(self) -> str:
        return f"{self.quantity} × {self.variant_id}"


class Parcel(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="parcels")
    carrier = models.CharField(_("carrier"), max_length=200, blank=True)
    tracking = models.CharField(_("tracking"), max_length=200, blank=True)
    lines = models.JSONField(_("lines"), default=list, blank=True)
    replacement = models.BooleanField(_("replacement"), default=False)
    recorded_here = models.BooleanField(default=False, editable=False)  # so no import removes it
    shipped_at = models.DateTimeField(_("shipped"), null=True, blank=True)
    promised_at = models.DateTimeField(_("promised by"), null=True, blank=True)
    delivered_at = models.DateTimeField(_("delivered"), null=True, blank=True)

    class Meta:
        ordering = ["replacement", "id"]
        verbose_name = _("parcel")

    def __str__(self) -> str:
        return f"{self.carrier} {self.tracking}".strip()


class Return(models.Model):
    """A return or an exchange. Its quote says what follows when the goods are received."""

    code = models.CharField(_("code"), primary_key=True, max_length=20)
    order = models.ForeignKey(
        Order, models.PROTECT, related_name="returns", verbose_name=_("order")
    )
    status = one_of(_("status"), ReturnStatus, default=ReturnStatus.REQUESTED.value)
    exchange = models.BooleanField(_("exchange"))
    reason = one_of(_("reason"), Reason)
    quote = models.JSONField()
    payment_method = models.CharField(max_length=200, blank=True)
    pickup = models.DateField(_("pickup"), null=True, blank=True)
    created_at = models.DateTimeField(_("requested"), default=timezone.now, db_index=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("return")
        verbose_name_plural = _("returns")
        permissions = [("receive_return", "Can mark a return received or cancelled")]

    def __str__(self) -> str:
        return self.code


class Operation(models.Model):
    """A write that was performed, under its idempotency key."""

    key = models.CharField(primary_key=True, max_length=80)
    receipt = models.JSONField()

    def __str__(self) -> str:
        return self.key
