from celery import shared_task

from orders.stripe import transfers


@shared_task(name="orders.reconcile")
def reconcile() -> None:
    transfers.reconcile()
