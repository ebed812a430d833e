from django.db import models


class Count(models.Model):
    def __str__(self):
        return f"count {self.pk}"
