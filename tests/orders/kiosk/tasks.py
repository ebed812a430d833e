from celery import shared_task

from tests.orders.kiosk.models import Count


@shared_task(name="kiosk.count_stock")
def count_stock():
    Count.objects.create()
