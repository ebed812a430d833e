from celery import shared_task

from audit.privacy.erasure import continue_erasures
from audit.privacy.retention import apply_retention


@shared_task(name="compliance.erase")
def erase() -> None:
    continue_erasures()
    apply_retention()
