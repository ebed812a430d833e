from django.db import models
from django.utils.translation import gettext_lazy as _


class WidgetSettings(models.Model):
    """One row: how the chat presents itself, and where it may be embedded."""

    name = models.CharField(_("shop name"), max_length=60, blank=True)
    origins = models.TextField(
        _("allowed origins"),
        blank=True,
        help_text=_("The sites that may show the chat, one a line: https://shop.example"),
    )

    class Meta:
        verbose_name = verbose_name_plural = _("chat widget")
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return str(_("Chat widget"))

    @classmethod
    def load(cls) -> "WidgetSettings":
        return cls.objects.get_or_create(pk=1)[0]

    def allows(self, origin: str) -> bool:
        return origin.lower() in (line.rstrip("/") for line in self.origins.lower().split())
