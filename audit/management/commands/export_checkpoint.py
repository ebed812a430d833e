from typing import Any

from audit.management.base import MigratingCommand
from audit.trail.events import SYSTEM
from audit.trail.sealer import take_checkpoint


class Command(MigratingCommand):
    help = "Prints a signed checkpoint of the audit trail, to keep somewhere else."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(take_checkpoint(actor=SYSTEM).model_dump_json(indent=2))
