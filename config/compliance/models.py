from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Erasure(models.Model):
    """A decision to erase one person. It holds ids only."""

    customer = models.CharField(max_length=200, blank=True)  # empty for a visitor
    visits = models.JSONField(default=list)  # a visitor's conversations, which hold their address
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
        return self.customer or str(_("A visitor"))
