from celery import shared_task


@shared_task(name="orders.store_vectors")
def store_vectors() -> None:
    from orders.search import vectors  # NumPy is slow to import, and every command loads this file

    vectors.store_vectors(seconds=2)
