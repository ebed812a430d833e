"""Customers, with their payment methods and carts."""

from decimal import Decimal

from django.db import models
from django.db.models import Value
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from orders.fields import MoneyField
from orders.models.columns import check, one_of
from orders.models.products import Variant
from orders.models.shop import Coupon
from orders.money import ZERO
from orders.records import Provider


class Customer(models.Model):
    id = models.CharField(primary_key=True, max_length=200)
    email = models.EmailField(_("e-mail address"), blank=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    phone = models.CharField(_("phone"), max_length=200, blank=True)
    tier = models.CharField(_("tier"), max_length=200, default="standard")
    guest = models.BooleanField(_("checked out as a guest"), default=False)
    address = models.JSONField(_("default address"), null=True, blank=True)
    coupon = models.ForeignKey(Coupon, models.SET_NULL, null=True, blank=True)
    changed_here = models.BooleanField(default=False, editable=False)  # as on an order
    replaced = models.JSONField(default=dict, editable=False)  # each such detail's earlier values
    erased = models.BooleanField(default=False, editable=False)  # and has not ordered since
    erased_at = models.DateTimeField(null=True, editable=False)
    as_of = models.DateTimeField(null=True, editable=False)  # of the export that it came from

    class Meta:
        verbose_name = _("customer")
        verbose_name_plural = _("customers")
        indexes = [models.Index(Lower("email"), name="customer_email")]

    def __str__(self) -> str:
        return self.name or self.email or self.id

    @classmethod
    def with_email(cls, email: str) -> "Customer | None":
        """An account wins over a guest record."""
        rows = cls.objects.alias(lower=Lower("email")).filter(lower=Lower(Value(email)))
        return rows.order_by("guest", "pk").first()


class PaymentMethod(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="payment_methods")
    reference = models.CharField(_("reference"), max_length=200)
    provider = one_of(_("provider"), Provider)
    label = models.CharField(_("label"), max_length=200)
    balance = MoneyField[Decimal | None](_("balance"), null=True, blank=True)
    imported_balance = MoneyField[Decimal | None](null=True, editable=False)
    spent_here = MoneyField[Decimal](default=ZERO, editable=False)
    credited_here = MoneyField[Decimal](default=ZERO, editable=False)
    earlier_balances = models.JSONField(default=list, editable=False)  # that the shop has given
    stripe_customer = models.CharField(max_length=200, blank=True)
    removed = models.BooleanField(_("removed"), default=False)  # earlier payments still refer to it

    class Meta:
        ordering = ["id"]
        verbose_name = _("payment method")
        constraints = [
            models.UniqueConstraint(
                fields=["customer", "reference"], name="one_method_a_reference"
            ),
            check("balance_not_negative", balance__gte=0),
        ]

    def __str__(self) -> str:
        return self.label

    def credit(self, amount: Decimal) -> None:
        """Add to a gift card's balance, or take from it. The caller holds the customer's lock."""
        if self.balance is not None:
            self.balance += amount
            self.credited_here += max(amount, ZERO)
            self.spent_here += max(-amount, ZERO)
            self.save(update_fields=["balance", "credited_here", "spent_here"])


class CartItem(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="cart")
    variant = models.ForeignKey(Variant, models.CASCADE)
    wish = models.BooleanField(default=False)
    quantity = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["customer", "variant", "wish"], name="one_cart_item")
        ]

    def __str__(self) -> str:
        return f"{self.quantity} × {self.variant_id}"
