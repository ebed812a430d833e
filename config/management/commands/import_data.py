from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from config.importing import import_paths
from config.management.base import MigratingCommand
from orders.importing import BadImport


class Command(MigratingCommand):
    help = "Imports store files, and Markdown help articles or folders of them: all, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--dry-run", action="store_true", help="check, and change nothing")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        with transaction.atomic():
            try:
                report = import_paths(files)
            except BadImport as error:
                raise CommandError(f"{error}\nNothing was imported.") from error
            transaction.set_rollback(dry_run)
        report.append("This was a dry run: nothing was changed." if dry_run else "Imported.")
        self.stdout.write("\n".join(report))
