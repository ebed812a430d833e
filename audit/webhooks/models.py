"""The shop's webhooks, and each event's delivery to them."""

import base64
import secrets

from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()


class Webhook(models.Model):
    url = models.URLField(_("URL"), max_length=500, validators=[URLValidator(["http", "https"])])
    secret = models.CharField(
        _("signing secret"), max_length=60, default=new_secret, editable=False
    )
    active = models.BooleanField(_("active"), default=True)

    class Meta:
        app_label = "config"
        verbose_name = _("webhook")
        verbose_name_plural = _("webhooks")

    def __str__(self) -> str:
        return self.url


class Delivery(models.Model):
    """One event for one webhook. The row commits with its event, and stays as a log once sent."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, verbose_name=_("webhook"))
    event = models.ForeignKey("audit.Event", models.PROTECT, verbose_name=_("event"))
    tries = models.PositiveSmallIntegerField(_("tries"), default=0)
    answer = models.CharField(_("last answer"), max_length=60, blank=True)
    due_at = models.DateTimeField(_("next try"), null=True, default=timezone.now, db_index=True)
    delivered_at = models.DateTimeField(_("delivered"), null=True)

    class Meta:
        app_label = "config"
        verbose_name = _("webhook delivery")
        verbose_name_plural = _("webhook deliveries")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.event} → {self.webhook}"
