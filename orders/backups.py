"""Logs the order numbers that were given out, so that none is given out again after a restore."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from audit.backups.removals import Removal, register
from orders.models import Shop


@register("order")
class OrderNumbered(Removal):
    """Its key is the count of orders."""

    def repeat(self) -> None:
        behind = Shop.objects.filter(pk=Shop.load().pk, last_order__lt=int(self.key))
        behind.update(last_order=int(self.key))

    @property
    def is_counted(self) -> bool:
        return False


@receiver(post_save, sender=Shop)
def _log_number(instance: Shop, update_fields: Any, **_: Any) -> None:
    if "last_order" in (update_fields or ()):
        OrderNumbered(kind="order", key=str(instance.last_order)).log()
