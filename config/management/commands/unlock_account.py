from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from audit.trail import SYSTEM
from config.management.base import MigratingCommand
from config.signin import devices


class Command(MigratingCommand):
    help = "Ends a staff account's lockout."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--lost-phone", action="store_true", help="also turn off its two-step sign-in"
        )

    def handle(self, *args: Any, name: str, lost_phone: bool, **options: Any) -> None:
        if (user := User.objects.filter(username=name).first()) is None:
            raise CommandError(f"There is no account named {name}.")
        devices.unlock(user=user, actor=SYSTEM)
        if lost_phone:
            devices.turn_off(user=user, actor=SYSTEM)
        self.stdout.write(f"{name} can sign in again.")
