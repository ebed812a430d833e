from django.db import models
from django.utils import timezone


class Mail(models.Model):
    """An e-mail that is still to be sent. It commits with its cause, and is deleted once sent."""

    to = models.CharField(max_length=254)
    subject = models.CharField(max_length=200)
    body = models.TextField()
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.subject
