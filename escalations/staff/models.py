"""API tokens, and the form that each staff member sent last."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Token(models.Model):
    """A bearer token, stored as its hash. It can do what its account's role can."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("account"))
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        app_label = "config"
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")
        default_permissions = ["view", "delete"]

    def __str__(self) -> str:
        return f"{self.user}, {self.created_at:%F}"


class LastForm(models.Model):
    """The form that a staff member sent last. See `repeated_forms`."""

    staff = models.PositiveIntegerField(primary_key=True)
    digest = models.CharField(max_length=64)
    led_to = models.TextField(blank=True)  # empty while it is being carried out
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        app_label = "config"
        default_permissions = []

    def __str__(self) -> str:
        return f"last form of {self.staff}"
