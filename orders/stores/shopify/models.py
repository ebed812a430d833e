"""What has to be remembered about a Shopify shop. None of it is personal.

The tables have the label `orders`, whose migrations make them.
"""

from decimal import Decimal

from django.db import models
from django.utils import timezone

from orders.fields import MoneyField


class ShopifyWrite(models.Model):
    """Stored before its mutation is sent, so that a key is sent once and can be looked up."""

    key = models.CharField(primary_key=True, max_length=80)
    mutation = models.CharField(max_length=20)
    order_id = models.CharField(max_length=80)
    number = models.CharField(max_length=255)
    amount = MoneyField[Decimal]()
    refunded_before = MoneyField[Decimal]()
    job = models.CharField(max_length=120, blank=True)
    receipt = models.JSONField(null=True)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    checked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        app_label = "orders"
        default_permissions = []

    def __str__(self) -> str:
        return self.key


class ShopifyProduct(models.Model):
    """Ties Shopify's id, which is all that a deletion names, to the searchable copy."""

    id = models.BigIntegerField(primary_key=True)
    handle = models.CharField(max_length=255, blank=True, db_index=True)  # blank if not searchable
    changed_at = models.DateTimeField(null=True, db_index=True)  # set until it is read again
    copied_at = models.DateTimeField(null=True)

    class Meta:
        app_label = "orders"
        default_permissions = []

    def __str__(self) -> str:
        return self.handle


class ShopifySync(models.Model):
    """How far the pass over a shop's catalogue has got."""

    shop = models.CharField(primary_key=True, max_length=200)
    busy_until = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)  # of the pass that is under way
    last_id = models.BigIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        app_label = "orders"
        default_permissions = []

    def __str__(self) -> str:
        return self.shop
