from decimal import Decimal

from django.db import models
from django.db.models import Q

from orders.fields import MoneyField
from orders.money import ZERO


class Conflict(models.Model):
    """Something that the shop reported, and that does not agree with what is known here."""

    class Kind(models.TextChoices):
        SECOND_REFUND = "second_refund"
        REFUNDED_TOO_MUCH = "refunded_too_much"
        REFUND_LOWERED = "refund_lowered"
        SHIPPED_AFTER_CANCELLING = "shipped_after_cancelling"
        CANCELLED_AFTER_SHIPPING = "cancelled_after_shipping"
        STATUS_REVERSED = "status_reversed"
        OTHER_CONTENTS = "other_contents"
        OTHER_ADDRESS = "other_address"
        UNCLEAR_BALANCE = "unclear_balance"
        EARLIER_BALANCE = "earlier_balance"
        OVERSPENT = "overspent"

    kind = models.CharField(max_length=30, choices=Kind)
    customer = models.ForeignKey("orders.Customer", models.CASCADE)
    order = models.ForeignKey("orders.Order", models.CASCADE, null=True)
    card = models.ForeignKey("orders.PaymentMethod", models.CASCADE, null=True)
    fact = models.CharField(max_length=100)  # the same one is raised only once
    reported = MoneyField[Decimal](default=ZERO)  # the shop's figure
    amount = MoneyField[Decimal](default=ZERO)  # what is in doubt. It can be negative.
    open = models.BooleanField(default=True)

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=[about, "kind", "fact"],
                condition=Q(**{f"{about}__isnull": False}),
                name=f"one_conflict_a_fact_of_{about}",
            )
            for about in ("order", "card")
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.order_id or self.card_id}"

    @property
    def is_question(self) -> bool:
        """Whether staff answer yes or no, and money waits for that. The others are only news."""
        return self.kind in QUESTIONS


QUESTIONS = (
    Conflict.Kind.SECOND_REFUND,
    Conflict.Kind.CANCELLED_AFTER_SHIPPING,
    Conflict.Kind.OTHER_CONTENTS,
    Conflict.Kind.UNCLEAR_BALANCE,
    Conflict.Kind.EARLIER_BALANCE,
)
