from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from support.handoff import Trigger
from support.models import Action, Conversation


class Escalation(models.Model):
    """A conversation's time with staff, from the handoff until it is handed back or resolved."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="escalations")
    trigger = models.CharField(_("trigger"), max_length=30, choices=Trigger)
    summary = models.TextField(_("summary"))
    package = models.JSONField()
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    opened_at = models.DateTimeField(_("opened"), default=timezone.now)
    claimed_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ["view"]
        permissions = [("work_inbox", "Can work in the inbox"), ("supervise", "Can supervise")]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=Q(closed_at=None), name="one_open_escalation"
            )
        ]

    def __str__(self) -> str:
        return self.summary


class StaffTask(models.Model):
    """Work for a person that does not freeze the conversation."""

    class Kind(models.TextChoices):
        PAY_REFUND = "pay_refund", _("Pay a refund")
        FIND_PARCEL = "find_parcel", _("Trace a parcel")

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="staff_tasks")
    action = models.ForeignKey(Action, models.CASCADE, null=True)
    kind = models.CharField(max_length=20, choices=Kind)
    key = models.CharField(max_length=220)
    order = models.CharField(max_length=200)
    details = models.TextField()
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=Q(closed_at=None), name="one_open_task"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.order}"
