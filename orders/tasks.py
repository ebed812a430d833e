from celery import shared_task
from django.conf import settings

from orders.shopify import catalogue, outcomes
from orders.stripe import transfers


@shared_task(name="orders.reconcile")
def reconcile() -> None:
    transfers.reconcile()
    if settings.SHOPIFY_SHOP:
        outcomes.recheck_refunds()


@shared_task(name="orders.sync_shopify")
def sync_shopify() -> None:
    if settings.SHOPIFY_SHOP:
        catalogue.sync_catalogue()
