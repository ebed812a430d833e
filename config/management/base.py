from typing import Any

from django.core.management import BaseCommand

from config.runtime import migrate


class MigratingCommand(BaseCommand):
    """Works on an empty data folder, by bringing the database up to date first."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        return super().execute(*args, **options)
