import signal
import sys
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from config import runtime
from config.management.base import MigratingCommand


class Command(MigratingCommand):
    help = "Runs a Celery worker, with the periodic jobs, against REDIS_URL."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError(
                "A separate worker needs REDIS_URL. Without it, `serve` runs its own."
            )
        worker = runtime.build_worker()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Celery then finishes its turns
        print("The Counterhand worker is running.", flush=True)
        worker.start()
