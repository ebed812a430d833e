import re

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from support.conversations.customer import MAX_MESSAGE_LENGTH

VARIABLE = re.compile(r"\{\{? ?(\w+(?:[ .-]\w+)?) ?\}\}?")  # also as other tools spell one
VARIABLES = ("name", "first_name", "order", "staff", "shop")


class Presence(models.Model):
    """Whether a staff member is at work. An open inbox keeps it fresh, unless they are away."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    available = models.BooleanField(default=True)
    seen_at = models.DateTimeField(default=timezone.now)
    language = models.CharField(max_length=10, blank=True)
    received = models.JSONField(default=list)  # the ids of their latest drafts that arrived

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"presence of {self.pk}"


class Viewer(models.Model):
    """One inbox tab, and the conversation that it shows."""

    id = models.UUIDField(primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    conversation = models.UUIDField(db_index=True)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"viewer of {self.conversation}"


def validate_variables(text: str) -> None:
    for name in VARIABLE.findall(text):
        if name not in VARIABLES:
            raise ValidationError(_("There is no variable {%(name)s}."), params={"name": name})


def find_unfilled(text: str) -> list[str]:
    """The variables that are still in a text, as they are written there."""
    return list(dict.fromkeys(each[0] for each in VARIABLE.finditer(text) if each[1] in VARIABLES))


class SavedReply(models.Model):
    title = models.CharField(_("title"), max_length=80, unique=True)
    text = models.TextField(
        _("text"),
        max_length=MAX_MESSAGE_LENGTH,
        validators=[validate_variables],
        help_text=_("These are filled in: {name}, {first_name}, {order}, {staff} and {shop}."),
    )

    class Meta:
        ordering = ["title"]
        verbose_name = _("saved reply")
        verbose_name_plural = _("saved replies")

    def __str__(self) -> str:
        return self.title

    def filled(self, **values: str) -> str:
        """A variable with no value stays as it is, for the sender to see and complete."""
        return VARIABLE.sub(lambda found: values.get(found[1]) or found[0], self.text)
