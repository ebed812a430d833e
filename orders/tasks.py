from celery import shared_task
from django.conf import settings

from orders.jobs import one_at_a_time
from orders.payments import transfers
from orders.stores.shopify import catalogue, outcomes


@shared_task(name="orders.reconcile")
@one_at_a_time
def reconcile() -> None:
    transfers.reconcile()
    if settings.SHOPIFY_SHOP:
        outcomes.recheck_refunds()


@shared_task(name="orders.sync_shopify")
@one_at_a_time
def sync_shopify() -> None:
    if settings.SHOPIFY_SHOP:
        catalogue.sync_catalogue()
