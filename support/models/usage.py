"""What Claude has been used for, by conversation and by day, and when it could not be."""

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


class SpendingWarning(models.Model):
    """Supervisors were told that a cap was nearly reached, in the day or month that began then."""

    cap = models.CharField(max_length=30)  # the policy's field
    dollars = models.DecimalField(max_digits=12, decimal_places=2)  # a raised cap warns again
    since = models.DateField()

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["cap", "dollars", "since"], name="one_warning_a_cap")
        ]

    def __str__(self) -> str:
        return f"{self.cap}: {self.since}"


class Fallbacks(models.Model):
    """How many turns have done without Claude, for one cause."""

    cause = models.CharField(max_length=20, primary_key=True)
    turns = models.PositiveBigIntegerField(default=0)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"{self.cause}: {self.turns}"


class Outage(models.Model):
    """One way of being without Claude, and what supervisors last heard of it."""

    ANSWERS, CUSTOMERS_BUDGET, GUESTS_BUDGET = "answers", "customers' budget", "guests' budget"

    subject = models.CharField(max_length=200, primary_key=True)  # one of those, or a model's name
    since = models.DateTimeField(null=True)  # None once it is over
    reason = models.TextField(blank=True)
    reported = models.BooleanField(default=False)  # they were told that it began, and not yet more
    reported_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        sentences = {
            self.ANSWERS: _("Claude's answers cannot be used."),
            self.CUSTOMERS_BUDGET: _("A spending cap for customers has been reached."),
            self.GUESTS_BUDGET: _("A spending cap for guests has been reached."),
        }
        failing = _("Calls to %(model)s are failing.") % {"model": self.subject}
        return str(sentences.get(self.subject, failing))

    @property
    def is_budget(self) -> bool:
        return self.subject in (self.CUSTOMERS_BUDGET, self.GUESTS_BUDGET)
