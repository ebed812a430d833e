"""The periodic job that sends webhooks, with the deadline that every outside call has."""

from celery import shared_task

from audit.webhooks.deliveries import send_due
from orders.deadlines import finish
from orders.jobs import one_at_a_time


@shared_task(name="config.send_webhooks")
@one_at_a_time
def send_webhooks() -> None:
    send_due(finish)
