from celery import shared_task

from audit.hash_keys import keep_hash_keys
from audit.sealing import seal_events


@shared_task(name="audit.seal")
def seal() -> None:
    seal_events()
    keep_hash_keys()
