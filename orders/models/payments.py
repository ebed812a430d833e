"""An order's payments and refunds, and their way through Stripe."""

from decimal import Decimal

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.models.columns import check, money, one_of
from orders.models.customers import PaymentMethod
from orders.models.orders import Order
from orders.money import ZERO
from orders.records import Provider, RefundKind


class Payment(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="payments")
    position = models.PositiveIntegerField()
    provider = one_of(_("provider"), Provider)
    reference = models.CharField(_("reference"), max_length=200, blank=True)
    method = models.ForeignKey(PaymentMethod, models.PROTECT, null=True, blank=True)
    amount = money(_("amount"))
    refunded = money(_("refunded"), default=ZERO)
    key = models.CharField(max_length=100, blank=True, editable=False)  # empty if imported

    class Meta:
        ordering = ["position"]
        verbose_name = _("payment")
        constraints = [
            models.UniqueConstraint(fields=["order", "position"], name="one_payment_a_position"),
            models.UniqueConstraint(fields=["key"], condition=~Q(key=""), name="one_charge_a_key"),
            check("refunds_within_payment", refunded__gte=0, refunded__lte=F("amount")),
        ]

    def __str__(self) -> str:
        return f"{self.amount} ({self.provider})"


class Refund(models.Model):
    order = models.ForeignKey(
        Order, models.PROTECT, related_name="refunds", verbose_name=_("order")
    )
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="refunds")
    method = models.ForeignKey(PaymentMethod, models.PROTECT, null=True, blank=True)
    amount = money(_("amount"))
    kind = one_of(_("kind"), RefundKind)
    for_no_item = models.BooleanField(default=False, editable=False)
    to = models.CharField(_("paid to"), max_length=200)
    pending = models.BooleanField(_("pending"))
    at = models.DateTimeField(_("time"), default=timezone.now, null=True)  # unknown if imported
    reported_at = models.DateTimeField(null=True, editable=False)  # by the shop, if it was
    key = models.CharField(max_length=300, unique=True, editable=False)
    write = models.CharField(max_length=80, blank=True, db_index=True, editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name = _("refund")
        verbose_name_plural = _("refunds")
        constraints = [check("refund_is_positive", amount__gt=0)]

    def __str__(self) -> str:
        return f"{self.amount} on order {self.order_id}"

    @property
    def through_stripe(self) -> bool:
        return (self.method or self.payment).provider == Provider.STRIPE


class Transfer(models.Model):
    """A refund, or else a payment's capture, on its way through Stripe.

    A refund by another route has one too if Stripe must first show that it has not paid already.
    """

    class State(models.TextChoices):
        UNKNOWN = "unknown", _("Not answered yet")
        PENDING = "pending", _("Pending")
        PAID = "paid", _("Paid")
        FAILED = "failed", _("Failed")
        LOST = "lost", _("Never answered")
        COLLECTED = "collected", _("Collected by staff")
        DROPPED = "dropped", _("Never collected")

    key = models.CharField(max_length=300, unique=True)
    write = models.CharField(max_length=80, db_index=True)  # the key of the write that caused it
    payment = models.ForeignKey(Payment, models.PROTECT)
    refund = models.OneToOneField(Refund, models.PROTECT, null=True, related_name="transfer")
    state = models.CharField(max_length=10, choices=State, default=State.UNKNOWN)
    created_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = []
        indexes = [models.Index(fields=["state", "created_at"], name="transfers_to_follow")]

    def __str__(self) -> str:
        return self.key

    @property
    def amount(self) -> Decimal:
        return (self.refund or self.payment).amount
