import base64
import secrets

from django.conf import settings
from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Token(models.Model):
    """A bearer token, stored as its hash. It can do what its account's role can."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("account"))
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")
        default_permissions = ["view", "delete"]

    def __str__(self) -> str:
        return f"{self.user}, {self.created_at:%F}"


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()


class Webhook(models.Model):
    url = models.URLField(_("URL"), max_length=500, validators=[URLValidator(["http", "https"])])
    secret = models.CharField(
        _("signing secret"), max_length=60, default=new_secret, editable=False
    )
    active = models.BooleanField(_("active"), default=True)

    class Meta:
        verbose_name = _("webhook")
        verbose_name_plural = _("webhooks")

    def __str__(self) -> str:
        return self.url


class Delivery(models.Model):
    """The outbox and its log in one: a row commits with its event, and stays once it is sent."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, verbose_name=_("webhook"))
    event = models.ForeignKey("audit.Event", models.PROTECT, verbose_name=_("event"))
    tries = models.PositiveSmallIntegerField(_("tries"), default=0)
    answer = models.CharField(_("last answer"), max_length=60, blank=True)
    due_at = models.DateTimeField(_("next try"), null=True, default=timezone.now, db_index=True)
    delivered_at = models.DateTimeField(_("delivered"), null=True)

    class Meta:
        verbose_name = _("webhook delivery")
        verbose_name_plural = _("webhook deliveries")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.event} → {self.webhook}"


class LastForm(models.Model):
    """The form that a staff member sent last. See `config.http.repeats`."""

    staff = models.PositiveIntegerField(primary_key=True)
    digest = models.CharField(max_length=64)
    led_to = models.TextField(blank=True)  # empty while it is being carried out
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"last form of {self.staff}"
