from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from redis import RedisError

from config.management.base import MigratingCommand
from config.operating.backups import BadBackup
from config.operating.pulse import LASTS, worker_is_alive
from config.operating.restoring import restore_backup, restore_loaded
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
        log = parser.add_mutually_exclusive_group()
        log.add_argument(
            "--removals",
            type=Path,
            metavar="FILE",
            help="the old data folder's uploads/removals.jsonl, if it has moved",
        )
        log.add_argument(
            "--without-removals",
            action="store_true",
            help="go on without that file, and bring back whoever was erased or shut out since",
        )

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        with suppress(RedisError):  # then no worker is taking tasks either
            if worker_is_alive():
                raise CommandError(f"Stop every server and worker first, and wait {LASTS} seconds.")
        log = {"log": options["removals"], "without_log": options["without_removals"]}
        try:
            restored = restore_backup(file, **log) if file else restore_loaded(**log)
        except (BadBackup, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(
                f"{file or 'The database'}: {cause}\nNothing was restored."
            ) from error
        self.stdout.write(
            f"Restored, in {Policy.current().mode} mode. Requests made void: {restored.voided}. "
            f"Erasures and revocations repeated: {restored.repeated}.\n"
            "Run `counterhand verify_audit`. Then compare your payment provider's refunds since the "
            "backup with the open staff tasks, before you change the mode."
        )
