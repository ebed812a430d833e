from typing import Any

from django.conf import settings
from django.core.management import CommandError

from audit.management.base import MigratingCommand
from config import runtime
from config.operations.shutdown import stop_worker_on_signals


class Command(MigratingCommand):
    help = "Runs a Celery worker, with the periodic jobs, against REDIS_URL."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError(
                "A separate worker needs REDIS_URL. Without it, `serve` runs its own."
            )
        worker = runtime.build_worker()
        stop_worker_on_signals()
        print("The Counterhand worker is running.", flush=True)
        worker.start()
