from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from audit.backups.secrets import list_left_out
from audit.management.base import MigratingCommand
from audit.models import Event
from config import environment as env
from config.operations.backups.archive import PASSPHRASE, write_backup

SHORT = 16  # characters
PLAIN = f"""\
It is not encrypted, and holds personal data and password hashes: keep it safe.
Left out: {list_left_out()}.
After a restore, the owner signs in with their password, and sets up two-step sign-in again.
To keep the secrets, set {PASSPHRASE}, which encrypts the backup."""
ENCRYPTED = f"""\
It is encrypted, and holds the generated secrets. Without {PASSPHRASE}, nobody can restore it.
Left out: sessions, and any secret that is in the environment.
After a restore, the owner signs in as before."""


class Command(MigratingCommand):
    help = (
        "Writes the database and photos to one file. The server may be running. "
        f"With {PASSPHRASE} it is encrypted, and holds the secrets too."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} exists. Choose another name.")
        passphrase = env.text(PASSPHRASE)
        try:
            manifest, rows = write_backup(file, passphrase)
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from error
        if not Event.objects.exists():  # a scheduled job easily lacks the server's environment
            self.stderr.write("This shop is empty. Is COUNTERHAND_DATA_DIR or DATABASE_URL unset?")
        if not manifest.signers:
            self.stderr.write(
                "This command lacks the key that signs the audit trail, so a restore will need it. "
                "Is COUNTERHAND_SECRET_KEY or COUNTERHAND_AUDIT_KEYS unset?"
            )
        if 0 < len(passphrase) < SHORT:
            self.stderr.write(
                f"{PASSPHRASE} is short enough to guess. Use {SHORT} characters or more."
            )
        self.stdout.write(f"Wrote {rows:,} rows from {connection.settings_dict['NAME']} to {file}.")
        self.stdout.write(ENCRYPTED if passphrase else PLAIN)
