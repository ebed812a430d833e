"""Stores every write, from its proposal to its outcome."""

import uuid
from decimal import Decimal
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic.alias_generators import to_pascal

from orders import writes
from orders.fields import MoneyField
from orders.writes import Quote
from support.models.conversation import Conversation
from support.models.policy import Policy


class Status(models.TextChoices):
    PROPOSED = "proposed", _("Waiting for the customer")
    CONFIRMED = "confirmed", _("Confirmed")
    SUSPENDED = "suspended", _("Waiting for approval")
    APPROVED = "approved", _("Approved")
    RUNNING = "running", _("In progress")
    UNKNOWN = "unknown", _("Outcome unknown")
    REQUESTED = "requested", _("Requested, not complete yet")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    DECLINED = "declined", _("Declined")
    EXPIRED = "expired", _("Expired")
    VOID = "void", _("No longer valid")
    REJECTED = "rejected", _("Not approved")
    WITHDRAWN = "withdrawn", _("Withdrawn")


S = Status
TRANSITIONS: dict[str, set[Status]] = {
    S.PROPOSED: {S.CONFIRMED, S.SUSPENDED, S.DECLINED, S.EXPIRED, S.VOID},
    S.CONFIRMED: {S.RUNNING, S.SUSPENDED, S.VOID},
    S.SUSPENDED: {S.APPROVED, S.REJECTED, S.WITHDRAWN, S.VOID},
    S.APPROVED: {S.RUNNING, S.VOID},
    S.RUNNING: {S.DONE, S.REQUESTED, S.FAILED, S.UNKNOWN},
    S.UNKNOWN: {S.DONE, S.REQUESTED, S.FAILED},
    S.REQUESTED: {S.DONE, S.FAILED},
}
FOR_A_WORKER = [S.CONFIRMED, S.APPROVED, S.RUNNING]
UNFINISHED = [S.RUNNING, S.UNKNOWN]
UNDECIDED = [S.SUSPENDED, S.UNKNOWN]  # until staff say
RESERVING = [S.RUNNING, S.UNKNOWN, S.REQUESTED, S.DONE]  # their amounts count against the limits
# Any other argument may describe a person.
IMPERSONAL = ("order", "items", "reason", "amount", "sku", "quantity", "wanted", "code", "pickup")
# In a tool that a shop has added, a `reason` or a `code` can be whatever the customer typed.
IMPERSONAL_IN_ANY_TOOL = ("order", "amount", "quantity")


class Consent(models.TextChoices):
    REQUEST = "request", _("Asked for it")
    TYPED = "typed", _("Typed yes")
    BUTTON = "button", _("Pressed the button")


class Action(models.Model):
    """Its id is the write's idempotency key."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="actions")
    tool = models.CharField(_("tool"), max_length=60)
    arguments = models.JSONField(_("arguments"))
    quote = models.JSONField(_("quote"))
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PROPOSED)
    rule = models.CharField(_("rule"), max_length=60, blank=True)  # why it was held or stopped
    policy = models.ForeignKey(Policy, models.PROTECT, verbose_name=_("policy"), db_index=False)

    customer = models.CharField(_("customer"), max_length=200, db_index=True)
    order = models.CharField(_("order"), max_length=200, blank=True, db_index=True)
    address_key = models.CharField(max_length=64, blank=True, db_index=True)
    amount = MoneyField[Decimal](_("amount"))

    card_seq = models.PositiveIntegerField(null=True)
    consent = models.CharField(_("consent"), max_length=10, choices=Consent, blank=True)
    approver = models.CharField(_("approved by"), max_length=150, blank=True)
    waived = models.BooleanField(_("return window waived"), default=False)
    receipt = models.JSONField(_("receipt"), null=True)

    created_at = models.DateTimeField(_("proposed"), default=timezone.now, db_index=True)
    expires_at = models.DateTimeField()
    started_at = models.DateTimeField(_("started"), null=True, db_index=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("action")
        verbose_name_plural = _("actions")
        default_permissions = ["view"]
        indexes = [
            models.Index(fields=["status", "expires_at"], name="action_by_status"),
            models.Index(fields=["approver", "tool", "started_at"], name="action_for_daily_limit"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["order"],
                condition=Q(status__in=UNFINISHED) & ~Q(order=""),
                name="one_unfinished_write_an_order",
            ),
            models.UniqueConstraint(
                fields=["conversation"], condition=Q(status=S.PROPOSED), name="one_card_at_a_time"
            ),
            models.CheckConstraint(
                condition=~Q(status__in=RESERVING, consent="", approver=""),
                name="no_write_without_authority",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tool} {self.order}".strip()

    @property
    def quoted(self) -> Quote:
        return Quote.model_validate(self.quote)

    @property
    def days_waited(self) -> int:
        return (timezone.localdate() - timezone.localdate(self.created_at)).days

    @property
    def impersonal_arguments(self) -> dict[str, Any]:
        kept = IMPERSONAL if hasattr(writes, to_pascal(self.tool)) else IMPERSONAL_IN_ANY_TOOL
        return {name: value for name, value in self.arguments.items() if name in kept}
