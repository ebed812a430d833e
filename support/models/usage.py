"""What Claude has been used for, by conversation and by day."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from support.models.conversation import Conversation


class Usage(models.Model):
    calls = models.PositiveIntegerField(_("model calls"), default=0)
    tokens = models.PositiveBigIntegerField(_("tokens"), default=0)
    microdollars = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True
        default_permissions = []

    def __str__(self) -> str:
        summary = _("%(calls)s calls, %(tokens)s tokens, about $%(cost).4f")
        return summary % {
            "calls": self.calls,
            "tokens": self.tokens,
            "cost": self.microdollars / 1e6,
        }


class ConversationUsage(Usage):
    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="usage"
    )


class DailyUsage(Usage):
    day = models.DateField()
    guests = models.BooleanField()

    class Meta(Usage.Meta):
        constraints = [models.UniqueConstraint(fields=["day", "guests"], name="one_usage_a_day")]
