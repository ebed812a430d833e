from django.db import models


class CountedDays(models.Model):
    """One row, of the dashboard's counts. Deleting it loses nothing but time."""

    days = models.TextField()  # JSON: an escalations.quality.days.Day for each date
    time_zone = models.CharField(max_length=100)
    through = models.BigIntegerField()  # they take in every audit event up to this one
    at = models.DateTimeField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"days counted at {self.at}"
