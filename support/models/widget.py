import re
import uuid

from django.core.exceptions import ValidationError
from django.core.validators import (
    MaxValueValidator,
    MinValueValidator,
    RegexValidator,
    URLValidator,
)
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from support.models.conversation import Conversation

ORIGIN = re.compile(r"https?://([a-z\d]([a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(:\d{1,5})?", re.A)


def as_origin(line: str) -> str:
    """As a browser writes it: in lower case, with no final slash and no default port."""
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", line.lower().rstrip("/"))


def validate_origins(text: str) -> None:
    message = _("“%(line)s” is not an origin. Write it as https://shop.example, with no path or *.")
    wrong = [line for line in text.split() if not ORIGIN.fullmatch(as_origin(line))]
    if wrong:
        raise ValidationError([ValidationError(message, params={"line": line}) for line in wrong])


class WidgetSettings(models.Model):
    """One row: how the chat presents itself, and where it may be embedded."""

    name = models.CharField(_("shop name"), max_length=60, blank=True)
    colour = models.CharField(
        _("colour"),
        max_length=7,
        default="#0f766e",
        validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", _("Write a colour as #0f766e."))],
        help_text=_("Text on it and beside it is adjusted to stay readable."),
    )
    greeting = models.CharField(
        _("greeting"),
        max_length=300,
        blank=True,
        help_text=_("Leave it empty for a standard greeting in the customer's language."),
    )
    privacy_url = models.CharField(
        _("privacy link"), max_length=200, blank=True, validators=[URLValidator(["http", "https"])]
    )
    origins = models.TextField(
        _("allowed origins"),
        blank=True,
        validators=[validate_origins],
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
        return origin.lower() in map(as_origin, self.origins.split())


class FurtherToken(models.Model):
    """Lets another of the customer's browsers hold a conversation."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="further_tokens")
    digest = models.CharField(max_length=64)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"token for {self.conversation_id}"


class ReadMarker(models.Model):
    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="marker"
    )
    shown_seq = models.PositiveIntegerField(default=0)  # the last message on the customer's screen
    mailed_seq = models.PositiveIntegerField(default=0)  # the last one considered for an e-mail

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"read up to {self.shown_seq}"


class Photo(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="photos")
    file = models.FileField(upload_to="photos")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"photo {self.id}"


class Rating(models.Model):
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, "ratings", verbose_name=_("conversation"), db_index=False
    )
    resolution = models.PositiveIntegerField()  # how many times it had been closed
    score = models.PositiveSmallIntegerField(
        _("score"), validators=[MinValueValidator(1), MaxValueValidator(5)]
    )
    comment = models.TextField(_("comment"), blank=True)
    at = models.DateTimeField(_("given"), default=timezone.now)

    class Meta:
        verbose_name = _("rating")
        verbose_name_plural = _("ratings")
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation", "resolution"], name="one_rating_a_resolution"
            )
        ]

    def __str__(self) -> str:
        return f"{self.score}/5"
