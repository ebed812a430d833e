from django.db import models
from django.utils import timezone


class CardHold(models.Model):
    """An authorisation on a card. The row is written before Stripe is asked for it, and is deleted
    once the money is captured or released, so neither a lost answer nor a crash forgets one.
    """

    key = models.CharField(primary_key=True, max_length=300)  # its idempotency key
    request = models.JSONField()  # to ask again with. It is emptied once `intent` is known.
    intent = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()  # until then, the write that asked for it may still use it

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.key
