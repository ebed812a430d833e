"""What staff found when they looked back. Only `BadCase.note` can hold anything personal."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from escalations.models.cases import Escalation
from support.models import Conversation


class Cause(models.TextChoices):
    INTERFACE = "interface", _("Interface")
    DATA = "data", _("Data")
    MODEL = "model", _("Model")


class Review(models.Model):
    """A verdict on a conversation that was drawn from those that were not handed off."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="review"
    )
    missed = models.BooleanField()  # it should have been handed off
    reviewer = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = []
        permissions = [
            ("see_quality", "Can see the dashboard and the review queue"),
            ("review_conversations", "Can review conversations"),
        ]

    def __str__(self) -> str:
        return f"review of {self.conversation_id}"


class BadCase(models.Model):
    """It points at its conversation and copies nothing from it."""

    class Kind(models.TextChoices):
        FAULT = "fault", _("Anomaly or failure")
        MISTAKE = "mistake", _("Mistake")
        MISS = "miss", _("Missed handoff")

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="bad_cases")
    escalation = models.OneToOneField(
        Escalation, models.CASCADE, null=True, related_name="bad_case"
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    cause = models.CharField(
        _("cause"),
        max_length=10,
        choices=Cause,
        help_text=_(
            "Interface: a system failed or answered in the wrong form. Data: a record or an "
            "article was wrong or missing. Model: the AI misunderstood or chose badly."
        ),
    )
    note = models.TextField(_("note"), max_length=2000, blank=True)
    fixed = models.BooleanField(_("fixed"), default=False)
    filed_by = models.CharField(_("filed by"), max_length=150, blank=True)  # empty: by the code
    filed_at = models.DateTimeField(_("filed"), default=timezone.now)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("bad case")
        verbose_name_plural = _("bad cases")
        default_permissions = ["view", "change"]
        permissions = [("export_badcase", "Can export bad cases")]

    def __str__(self) -> str:
        return _("Bad case %(number)s") % {"number": self.pk}
