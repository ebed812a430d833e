from celery import shared_task

from audit.privacy.hash_keys import keep_hash_keys
from audit.trail.sealer import seal_events


@shared_task(name="audit.seal")
def seal() -> None:
    seal_events()
    keep_hash_keys()
