"""The built-in store's tables. Constraints repeat the money and stock rules as a last defence."""

from decimal import Decimal
from enum import StrEnum
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Q, Value
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from orders.conflicts.models import Conflict  # noqa: F401  (registers its table)
from orders.countries import read_countries
from orders.fields import MoneyField
from orders.labels import LABELS
from orders.money import ZERO
from orders.payments.models import CardHold  # noqa: F401  (registers its table)
from orders.records import OrderStatus, Provider, Reason, RefundKind, ReturnStatus
from orders.search.models import IndexedProduct  # noqa: F401  (registers its table)
from orders.stores.shopify import models as shopify_models  # noqa: F401  (registers its tables)


def money(name: StrOrPromise, **options: Any) -> MoneyField[Decimal]:
    return MoneyField(name, **options)


def one_of(name: StrOrPromise, kind: type[StrEnum], **options: Any) -> "models.CharField[str, str]":
    choices = [(member.value, LABELS[member]) for member in kind]
    return models.CharField(name, max_length=20, choices=choices, **options)


def check(name: str, **condition: Any) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=Q(**condition))


class Shop(models.Model):
    """One row: what checkout needs to know."""

    currency = models.CharField(_("currency"), max_length=3, default="USD")
    shipping = money(_("shipping fee"), default=ZERO)
    free_shipping_from = money(_("free shipping from"), null=True, blank=True)
    tax_percent = models.DecimalField(_("tax, %"), max_digits=5, decimal_places=3, default=0)
    return_address = models.TextField(_("return address"), blank=True)
    countries = models.TextField(
        _("countries that you ship to"),
        blank=True,
        db_default="",
        default="",
        help_text=_("Names or codes, with commas between them: US, Canada. Empty means anywhere."),
    )
    last_order = models.PositiveIntegerField(default=1000, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("checkout settings")
        permissions = [("use_shop_api", "Can use the shop API")]
        constraints = [check("shop_fees_not_negative", shipping__gte=0, tax_percent__gte=0)]

    def __str__(self) -> str:
        return str(self._meta.verbose_name).capitalize()

    def clean(self) -> None:
        try:
            self.countries = ", ".join(read_countries(self.countries))
        except ValueError as error:
            raise ValidationError({"countries": str(error)}) from error

    @property
    def ships_to(self) -> list[str]:
        """Country codes. Empty means anywhere."""
        return self.countries.replace(",", " ").split()

    @classmethod
    def load(cls) -> "Shop":
        return cls.objects.get_or_create(pk=1)[0]


class Product(models.Model):
    id = models.CharField(primary_key=True, max_length=200)
    title = models.CharField(_("title"), max_length=200, db_index=True)
    description = models.TextField(_("description"), blank=True)
    category = models.CharField(_("category"), max_length=200, blank=True, db_index=True)
    returnable = models.BooleanField(_("returnable"), default=True)
    specs = models.JSONField(_("specifications"), default=dict, blank=True)
    reviews = models.JSONField(_("reviews"), default=list, blank=True)
    image = models.TextField(blank=True, editable=False)
    url = models.TextField(blank=True, editable=False)
    tags = models.TextField(blank=True, editable=False)  # they help search, and are never shown
    as_of = models.DateTimeField(null=True, editable=False)  # of the export that it came from
    digest = models.CharField(max_length=64, blank=True, editable=False)  # of what that said

    class Meta:
        verbose_name = _("product")
        verbose_name_plural = _("products")

    def __str__(self) -> str:
        return self.title


class Variant(models.Model):
    sku = models.CharField(_("SKU"), primary_key=True, max_length=200)
    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    position = models.PositiveIntegerField(default=0, editable=False)
    price = money(_("price"))
    stock = models.PositiveIntegerField(_("stock"), null=True, blank=True)
    options = models.JSONField(_("options"), default=dict, blank=True)

    class Meta:
        ordering = ["position", "sku"]
        verbose_name = _("variant")
        constraints = [check("variant_price_not_negative", price__gte=0)]

    def __str__(self) -> str:
        return self.sku


class Coupon(models.Model):
    """Each customer can use a code once."""

    code = models.CharField(_("code"), primary_key=True, max_length=200)
    percent = models.PositiveSmallIntegerField(_("percent off"), default=0)
    amount = money(_("amount off"), default=ZERO)
    minimum = money(_("minimum spend"), default=ZERO)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)

    class Meta:
        verbose_name = _("coupon")
        verbose_name_plural = _("coupons")
        constraints = [check("coupon_in_range", percent__lte=100, amount__gte=0, minimum__gte=0)]

    def __str__(self) -> str:
        return self.code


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
