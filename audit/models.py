from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class ActorKind(models.TextChoices):
    CUSTOMER = "customer", _("Customer")
    AGENT = "agent", _("AI agent")
    STAFF = "staff", _("Staff")
    SYSTEM = "system", _("System")


class Event(models.Model):
    """Something that happened. It holds no personal content, so it can be kept for good."""

    at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    name = models.CharField(_("event"), max_length=60)
    actor_kind = models.CharField(_("actor"), max_length=10, choices=ActorKind)
    actor = models.CharField(_("actor id"), max_length=200, blank=True, db_index=True)
    conversation = models.UUIDField(_("conversation"), null=True, db_index=True)
    customer = models.CharField(_("customer"), max_length=200, blank=True, db_index=True)
    order = models.CharField(_("order"), max_length=200, blank=True, db_index=True)
    tool = models.CharField(_("tool"), max_length=60, blank=True)
    rule = models.CharField(_("rule"), max_length=60, blank=True)
    data = models.JSONField(_("facts"), default=dict)
    content_hash = models.CharField(_("content hash"), max_length=64, blank=True)

    class Meta:
        verbose_name = _("audit event")
        verbose_name_plural = _("audit trail")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.pk} {self.name}"


class Content(models.Model):
    """An event's personal part, such as a message's text. The event keeps only its salted hash."""

    event = models.OneToOneField(Event, models.PROTECT, primary_key=True, related_name="content")
    salt = models.CharField(max_length=32)
    body = models.TextField()  # JSON, kept as the very text that was hashed

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"content of event {self.pk}"


class Seal(models.Model):
    """A link of the chain. It covers the events after the previous seal's, up to `last_event`."""

    id = models.PositiveBigIntegerField(primary_key=True)  # counted, so that the chain cannot fork
    last_event = models.PositiveBigIntegerField()
    at = models.DateTimeField()
    marks = models.BinaryField()  # the start of each event's hash, to tell which one broke the seal
    digest = models.BinaryField()
    signature = models.BinaryField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"seal {self.pk}"


class StaffName(models.Model):
    """A name that a staff account took. Events with that name are its own until another takes it."""

    account = models.BigIntegerField(null=True)  # no foreign key, since the row outlives it
    name = models.CharField(max_length=150, db_index=True)
    since = models.PositiveBigIntegerField()  # an event's id
    today = models.CharField(max_length=200)  # the account's name, or `name#id` once it is deleted

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"{self.name} from event {self.since}"
