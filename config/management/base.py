from typing import Any

from django.core.management import BaseCommand

from audit.privacy.hash_keys import keep_hash_keys
from config.runtime import migrate


class MigratingCommand(BaseCommand):
    """Works on an empty data folder, by bringing the database up to date first."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        output = super().execute(*args, **options)
        keep_hash_keys()
        return output
