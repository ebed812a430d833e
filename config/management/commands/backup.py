from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from audit.models import Event
from config.management.base import MigratingCommand
from config.operating.backups import write_backup


class Command(MigratingCommand):
    help = (
        "Writes the database, photos and generated secrets to one file. The server may be running."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} exists. Choose another name.")
        try:
            rows = write_backup(file)
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from error
        if not Event.objects.exists():  # a scheduled job easily lacks the server's environment
            self.stderr.write("This shop is empty. Is COUNTERHAND_DATA_DIR or DATABASE_URL unset?")
        self.stdout.write(
            f"Wrote {rows:,} rows from {connection.settings_dict['NAME']} to {file}.\n"
            "It holds personal data and secrets: keep it safe."
        )
