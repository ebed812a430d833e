from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.checkpoints import BadCheckpoint
from audit.models import Event, Seal
from audit.sealing import seal_events
from audit.verifying import Broken, verify_trail
from config.compliance.reconciliation import reconcile
from config.management.base import MigratingCommand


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
            verify_trail(checkpoint)
            reconcile()
        except (Broken, BadCheckpoint) as error:
            raise CommandError(str(error)) from error
        seal_events()
        events, seals = Event.objects.count(), Seal.objects.count()
        self.stdout.write(
            f"The audit trail is intact ({events:,} events, {seals:,} seals), and every write "
            "has its consent or approval."
        )
