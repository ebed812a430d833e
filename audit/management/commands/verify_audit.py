from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.management.base import MigratingCommand
from audit.trail.checkpoints import BadCheckpoint
from audit.trail.reconciliation import verify_everything
from audit.trail.verification import Broken


class Command(MigratingCommand):
    help = "Checks the audit trail, and the shop's records against it. Exits 1 at the first break."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--checkpoint",
            type=Path,
            nargs="+",
            action="extend",
            default=[],
            metavar="FILE",
            help="checkpoints that were exported earlier",
        )

    def handle(self, *args: Any, checkpoint: list[Path], **options: Any) -> None:
        try:
            self.stdout.write(verify_everything(checkpoint))
        except (Broken, BadCheckpoint) as error:
            raise CommandError(str(error)) from error
