from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from redis import RedisError

from config.management.base import MigratingCommand
from config.operating.backups import BadBackup
from config.operating.pulse import LASTS, worker_is_alive
from config.operating.restoring import hold_back, restore_backup
from support.models import Policy


class Command(MigratingCommand):
    help = "Loads a backup into an empty database. The shop starts read-only, with proposals void."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, metavar="FILE")
        source.add_argument(
            "--already-loaded",
            action="store_true",
            help="make safe a database that another tool, such as pg_restore, has restored",
        )

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        with suppress(RedisError):  # then no worker is taking tasks either
            if worker_is_alive():
                raise CommandError(f"Stop every server and worker first, and wait {LASTS} seconds.")
        try:
            voided = restore_backup(file) if file else hold_back()
        except (BadBackup, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(f"{file}: {cause}\nNothing was restored.") from error
        self.stdout.write(
            f"Restored, in {Policy.current().mode} mode. Requests made void: {voided}.\n"
            "Run `counterhand verify_audit`. Then compare your payment provider's refunds since the "
            "backup with the open staff tasks, before you change the mode."
        )
