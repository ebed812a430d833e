"""Stores a conversation: its messages, who the customer is, and the task under way."""

import uuid
from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

FRESH_FOR = timedelta(minutes=30)


class Control(models.TextChoices):
    AGENT = "agent", _("With the AI agent")
    WAITING = "waiting", _("Waiting for staff")
    STAFF = "staff", _("With staff")
    CLOSED = "closed", _("Closed")


class Author(models.TextChoices):
    CUSTOMER = "customer", _("Customer")
    AGENT = "agent", _("AI agent")
    STAFF = "staff", _("Staff")
    SYSTEM = "system", _("System")


class Proof(models.TextChoices):
    JWT = "jwt", _("Signed in at the shop")
    CODE = "code", _("E-mailed code")


class Standing(models.TextChoices):
    """How the agent's last turn left things."""

    GREETED = "greeted"  # nothing has been asked of it yet
    ASKING = "asking"  # a question or a card waits for the customer
    ANSWERED = "answered"
    THANKED = "thanked"
    STUCK = "stuck"  # it did not understand, did not know, or had to refuse


class Conversation(models.Model):
    """Change it only through `support.conversations.changes.changing`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    token_hash = models.CharField(max_length=64, editable=False)
    client = models.CharField(max_length=32, editable=False)  # a keyed hash of its address
    control = models.CharField(_("state"), max_length=10, choices=Control, default=Control.AGENT)
    language = models.CharField(_("language"), max_length=10, default="en")
    degraded = models.CharField(_("degraded by"), max_length=30, blank=True)  # a soft trigger
    standing = models.CharField(max_length=10, choices=Standing, blank=True)
    started_at = models.DateTimeField(_("started"), default=timezone.now, db_index=True)
    active_at = models.DateTimeField(_("last message"), default=timezone.now, db_index=True)
    erased_at = models.DateTimeField(_("erased"), null=True)  # nobody can open it after that

    revision = models.PositiveIntegerField(default=0)  # grows with every change
    last_seq = models.PositiveIntegerField(default=0)
    heard_seq = models.PositiveIntegerField(default=0)  # the last message meant for the agent
    read_seq = models.PositiveIntegerField(default=0)  # and the last that it has dealt with
    resume = models.BooleanField(default=False)  # something that a task waited for has happened
    due_at = models.DateTimeField(null=True)  # since when a worker has had something to do

    lease_version = models.PositiveIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)  # leases taken since one last got anywhere
    in_line_until = models.DateTimeField(null=True)  # a worker has it queued, so needs no reminder

    class Meta:
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")
        default_permissions = ["view"]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="due"),
            models.Index(fields=["control", "active_at"], name="silent"),
            models.Index(fields=["client", "started_at"], name="started_by_client"),
        ]

    def __str__(self) -> str:
        return self.id.hex[:8]

    @property
    def frozen(self) -> bool:
        return self.control in (Control.WAITING, Control.STAFF)

    @property
    def agent_has_work(self) -> bool:
        return self.control == Control.AGENT and (self.resume or self.heard_seq > self.read_seq)


class Message(models.Model):
    conversation = models.ForeignKey(Conversation, models.CASCADE, "messages", db_index=False)
    seq = models.PositiveIntegerField()
    author = models.CharField(max_length=10, choices=Author)
    name = models.CharField(max_length=150, blank=True)  # of the staff member
    recipient = models.CharField(max_length=10, choices=Author, blank=True)  # of a customer's
    text = models.TextField()
    extra = models.JSONField(
        default=dict
    )  # cards, choices and forms: see support.conversations.replies
    private = models.BooleanField(default=False)  # shown only while the identity holds
    client_id = models.UUIDField(null=True)
    seen = models.PositiveIntegerField(null=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["seq"]
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["conversation", "seq"], name="one_message_a_seq"),
            models.UniqueConstraint(
                fields=["conversation", "client_id"],
                condition=Q(client_id__isnull=False),
                name="one_message_a_client_id",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.author}: {self.text}"


class CustomerContext(models.Model):
    """Who the customer is, and how we know. `customer` is set once and never changes."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="context"
    )
    customer = models.CharField(_("customer"), max_length=200, blank=True, db_index=True)
    proof = models.CharField(_("proof"), max_length=10, choices=Proof, blank=True)
    proved_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    email = models.CharField(max_length=254, blank=True)  # a guest's is only what they typed
    tier = models.CharField(max_length=200, blank=True)
    address = models.JSONField(null=True)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.name or self.customer or str(_("Guest"))

    @property
    def verified(self) -> bool:
        return self.expires_at is not None and self.expires_at > timezone.now()

    @property
    def lapsed(self) -> bool:
        return bool(self.customer) and not self.verified

    @property
    def fresh(self) -> bool:
        recent = self.proved_at is not None and timezone.now() - self.proved_at < FRESH_FOR
        return self.verified and recent


class TaskState(models.Model):
    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="task_state"
    )
    data = models.JSONField(default=dict)  # a support.agent.state.State

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"tasks of {self.pk}"


class Code(models.Model):
    """A one-time code. An address with no account gets a row too, so that nothing tells them apart."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="codes")
    customer = models.JSONField(null=True)  # read beforehand: no store is called under the lock
    budget = models.CharField(max_length=64, db_index=True)  # the address that it is counted for
    browser = models.CharField(max_length=64, default="")  # empty if it was asked for in the chat
    length = models.PositiveSmallIntegerField(default=6)
    shared = models.BooleanField(default=False)  # any shared code of its address will do for it
    digest = models.CharField(max_length=64)  # empty until it is mailed
    tries = models.PositiveSmallIntegerField(default=0)
    used = models.BooleanField(default=False)
    sent_at = models.DateTimeField(default=timezone.now)

    unsent = models.BooleanField(default=False)
    mail_tries = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = []
        indexes = [models.Index(fields=["id"], condition=Q(unsent=True), name="unsent_codes")]

    def __str__(self) -> str:
        return f"code sent at {self.sent_at}"
