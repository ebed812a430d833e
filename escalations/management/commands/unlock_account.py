from argparse import ArgumentParser
from shlex import quote
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from audit.management.base import MigratingCommand
from audit.trail.events import SYSTEM, record
from escalations.staff.signin import devices
from escalations.staff.signin.requirement import needs_two_step


class Command(MigratingCommand):
    help = "Ends a staff account's lockout, and says whether it can sign in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--lost-phone", action="store_true", help="also forget its app and recovery codes"
        )
        parser.add_argument(
            "--reactivate", action="store_true", help="also make it active, with staff status"
        )

    def handle(
        self, *args: Any, name: str, lost_phone: bool, reactivate: bool, **options: Any
    ) -> None:
        if (user := User.objects.filter(username=name).first()) is None:
            raise CommandError(f"There is no account named {name}.")
        with transaction.atomic():
            devices.unlock(user=user, actor=SYSTEM)
            if lost_phone:
                devices.turn_off(user=user, actor=SYSTEM)
            if reactivate and not (user.is_active and user.is_staff):
                user.is_active = user.is_staff = True
                user.save(update_fields=["is_active", "is_staff"])
                record("account.reactivated", actor=SYSTEM, summary=name)
        if obstacles := list_obstacles(user):
            raise CommandError(" ".join([f"{name} still cannot get in.", *obstacles]))
        self.stdout.write(f"{name} can sign in again. {describe_second_step(user)}".strip())


def list_obstacles(user: User) -> list[str]:
    obstacles = []
    if not (user.is_active and user.is_staff):
        state = "has no staff status" if user.is_active else "is deactivated"
        obstacles.append(f"The account {state}: add --reactivate.")
    if not user.has_usable_password():
        command = f"counterhand changepassword {quote(user.username)}"
        obstacles.append(f"It has no password: run `{command}`.")
    return obstacles


def describe_second_step(user: User) -> str:
    if devices.device_of(user):
        return "They need their app or a recovery code. If both are lost, add --lost-phone."
    return "They will be asked to set up two-step sign-in." if needs_two_step(user) else ""
