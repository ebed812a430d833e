from celery import shared_task

from orders.jobs import one_at_a_time
from orders.stores.shopify import catalogue, outcomes


@shared_task(name="orders.sync_shopify")
@one_at_a_time
def sync_shopify() -> None:
    catalogue.sync_catalogue()


@shared_task(name="orders.recheck_shopify_refunds")
@one_at_a_time
def recheck_refunds() -> None:
    outcomes.recheck_refunds()
