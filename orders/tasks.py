from celery import shared_task

from orders.jobs import one_at_a_time
from orders.payments import transfers


@shared_task(name="orders.reconcile")
@one_at_a_time
def reconcile() -> None:
    transfers.reconcile()
