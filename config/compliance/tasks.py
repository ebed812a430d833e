from celery import shared_task

from config.compliance.erasure import continue_erasures
from config.compliance.retention import apply_retention


@shared_task(name="compliance.erase")
def erase() -> None:
    continue_erasures()
    apply_retention()
