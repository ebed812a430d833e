from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


class Mode(models.TextChoices):
    OFF = "off", _("Off: every conversation goes to staff")
    READ_ONLY = "read-only", _("Read-only: the agent answers, and nothing can be changed")
    APPROVE = "approve", _("Approve: staff approve every change except to carts")
    FULL = "full", _("Full: the agent acts within the limits")


def limit(name: StrOrPromise, default: int, **more: Any) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        name,
        max_digits=12,
        decimal_places=2,
        default=Decimal(default),
        validators=[MinValueValidator(0)],
        **more,
    )


class Policy(models.Model):
    """One version of the policy. A row never changes: see `support.policy.versions.change_policy`."""

    id = models.PositiveIntegerField(_("version"), primary_key=True, editable=False)
    mode = models.CharField(_("mode"), max_length=10, choices=Mode, default=Mode.APPROVE)
    rollout_percent = models.PositiveSmallIntegerField(
        _("share of customers that the agent serves, in percent"),
        default=100,
        validators=[MaxValueValidator(100)],
        help_text=_("The rest go straight to staff. Raising it never takes the agent from anyone."),
    )
    anomaly_ceiling = models.PositiveSmallIntegerField(
        _("customers in an hour whose data may look wrong"),
        default=5,
        null=True,
        blank=True,
        help_text=_("With one more, full mode drops to approve. Leave it empty for no ceiling."),
    )
    lowered = models.BooleanField(default=False, editable=False)  # by that ceiling
    refund_per_order = limit(_("refunds on one order"), 50)
    refund_per_customer = limit(_("refunds to one customer or address in 30 days"), 100)
    refund_per_day = limit(_("refunds by the whole shop in 24 hours"), 1000)
    approval_above = limit(
        _("any other action"),
        1000,
        help_text=_("Cancellations, returns, price differences and new orders."),
    )
    agent_approves = limit(_("a support agent may approve up to"), 500)
    supervisor_approves = limit(_("a supervisor may approve up to"), 100_000)
    return_window_days = models.PositiveSmallIntegerField(
        _("return window, in days from delivery"), default=30, validators=[MaxValueValidator(3650)]
    )
    proposal_minutes = models.PositiveSmallIntegerField(
        _("minutes until a confirmation card expires"),
        default=15,
        validators=[MinValueValidator(1)],
    )
    require_photo = models.BooleanField(
        _("a refund without staff needs a photo of the item"), default=False
    )
    # In US dollars, as Claude is billed, whatever the shop's currency.
    spend_per_conversation = limit(_("in a conversation"), 1)
    spend_per_day = limit(_("a day, for customers"), 50)
    spend_per_month = limit(_("a month, for customers"), 500)
    guest_spend_per_day = limit(_("a day, for guests"), 10)
    guest_spend_per_month = limit(_("a month, for guests"), 100)
    retention_days = models.PositiveSmallIntegerField(
        _("days that a closed conversation is kept"),
        null=True,
        blank=True,
        validators=[MinValueValidator(30), MaxValueValidator(10_000)],
        help_text=_("Then its text and photos are erased for good. Leave it empty to keep them."),
    )
    disabled_tools = models.JSONField(_("tools that are switched off"), default=list, blank=True)
    saved_at = models.DateTimeField(_("saved"), default=timezone.now, editable=False)
    saved_by = models.CharField(_("saved by"), max_length=150, blank=True, editable=False)

    class Meta:
        ordering = ["-id"]
        verbose_name = verbose_name_plural = _("policy")
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return _("Policy, version %(version)s") % {"version": self.id}

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.first() or cls.objects.get_or_create(id=1)[0]

    @classmethod
    def lock(cls) -> "Policy":
        """Puts limit checks and policy changes in single file, and returns the current version."""
        first = cls.objects.select_for_update(no_key=True).filter(pk=1).values_list("id")
        if not first.first():
            cls.objects.get_or_create(id=1)
            first.get()
        return cls.current()
