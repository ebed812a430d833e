from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audit.trail.events import Actor, record


class Erasure(models.Model):
    """A decision to erase one person or one conversation. It holds ids only."""

    customer = models.CharField(max_length=200, blank=True)  # empty for a visitor
    visitor = models.CharField(max_length=64, default="")  # a keyed hash of a visitor's address
    # The conversations that hold a visitor's address. Once it is done, those that were emptied.
    visits = models.JSONField(default=list)
    conversation = models.UUIDField(null=True)  # if only that is to be erased
    ordered_by = models.CharField(max_length=150, blank=True)  # empty from the command line
    ordered_at = models.DateTimeField(default=timezone.now)
    repeats = models.DateTimeField(null=True)  # after a restore, when it was first ordered
    done_at = models.DateTimeField(null=True)
    swept = models.BooleanField(default=False)  # gone over again, for what was then on its way
    purged = models.BooleanField(default=False)  # from the database's free space

    class Meta:
        default_permissions = []
        permissions = [
            ("export_customer", "Can export a customer's data"),
            ("erase_customer", "Can erase a customer"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["customer"],
                condition=models.Q(done_at=None) & ~models.Q(customer=""),
                name="one_waiting_erasure",
            )
        ]

    def __str__(self) -> str:
        if self.conversation:
            return _("Conversation %s") % self.conversation.hex[:8]
        return self.customer or str(_("A visitor"))

    def note(self, name: str, actor: Actor) -> None:
        record(
            name,
            actor=actor,
            conversation=self.conversation,
            customer=self.customer,
            erasure=self.pk,
        )
