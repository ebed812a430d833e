from argparse import ArgumentParser
from typing import Any

from audit.management.base import MigratingCommand
from audit.trail.events import SYSTEM
from support.models import Mode
from support.policy.versions import change_policy


class Command(MigratingCommand):
    help = "Sets the policy's mode, also on a running server. read-only is the emergency stop."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("mode", choices=Mode.values)

    def handle(self, *args: Any, mode: str, **options: Any) -> None:
        policy = change_policy(actor=SYSTEM, mode=mode)
        self.stdout.write(f"The mode is {policy.mode} (policy version {policy.id}).")
