from celery import shared_task


@shared_task(name="escalations.sweep")
def sweep() -> None:
    pass
