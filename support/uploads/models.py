from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Upload(models.Model):
    """A file on its way into the shop. The row stays after the file has been deleted."""

    class State(models.TextChoices):
        CHECKING = "checking", _("Checking")
        READY = "ready", _("Ready to import")
        IMPORTING = "importing", _("Importing")
        DONE = "done", _("Imported")
        FAILED = "failed", _("Not imported")
        DISCARDED = "discarded", _("Discarded")

    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.CharField(_("file"), max_length=255)
    state = models.CharField(_("status"), max_length=10, choices=State, default=State.CHECKING)
    staff = models.CharField(_("by"), max_length=150)  # who uploaded it, then who imported it
    created_at = models.DateTimeField(_("uploaded"), default=timezone.now)
    language = models.CharField(max_length=10, default="en")  # the sender's, for the report
    attempts = models.PositiveSmallIntegerField(default=0)
    kind = models.CharField(_("kind"), max_length=200, blank=True)
    findings = models.JSONField(default=list)  # the report's lines, or else the problems
    preview = models.JSONField(default=dict)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("import")
        verbose_name_plural = _("imports")
        default_permissions = []

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def root() -> Path:
        return Path(settings.MEDIA_ROOT, "imports")

    @property
    def folder(self) -> Path:
        return self.root() / str(self.id)

    @property
    def path(self) -> Path:
        return self.folder / "file" / self.name

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.CHECKING, self.State.IMPORTING)
