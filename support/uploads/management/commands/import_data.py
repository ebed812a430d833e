import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import OperationalError, transaction
from django.utils.translation import gettext

from audit.management.base import MigratingCommand
from audit.trail.events import SYSTEM
from orders.errors import BadImport
from support.uploads.files import CheckedFile, check_files, save_files


class Command(MigratingCommand):
    help = (
        "Imports store files, Shopify's product and order exports, and Markdown help articles "
        "or folders of them: all, or none."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--dry-run", action="store_true", help="check, and change nothing")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        self.shown_at = time.monotonic()
        try:
            with check_files(files, self.show_progress) as checked, transaction.atomic():
                save_files(checked, actor=SYSTEM, progress=self.show_progress)
                reports = [self.describe(file) for file in checked]
                transaction.set_rollback(dry_run)
        except (BadImport, OperationalError) as error:
            raise CommandError(f"{error}\nNothing was imported.") from error
        self.stdout.write("\n".join(reports))
        self.stdout.write("This was a dry run: nothing was changed." if dry_run else "Imported.")

    def describe(self, file: CheckedFile) -> str:
        heading = f"{file.path.name or file.path}: {gettext(file.report.kind)}"
        return "\n  ".join([heading, *file.report.lines(), *file.report.replacements()])

    def show_progress(self, stage: str, done: float) -> None:
        if time.monotonic() > self.shown_at + 2:
            self.shown_at = time.monotonic()
            self.stderr.write(f"{stage.capitalize()}: {done:.0%}", style_func=str)
