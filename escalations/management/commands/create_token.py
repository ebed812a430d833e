from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from audit.management.base import MigratingCommand
from escalations.staff.roles import ROLES, ensure_account
from escalations.staff.tokens import create_token


class Command(MigratingCommand):
    help = "Creates the account if needed, and prints a bearer token as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=list(ROLES))

    @transaction.atomic
    def handle(self, *args: Any, name: str, role: str, **options: Any) -> None:
        if not 0 < len(name) <= 150:
            raise CommandError("An account's name has 1 to 150 characters.")
        try:
            token = create_token(ensure_account(name, role))
        except ValueError as error:
            raise CommandError(str(error)) from error
        self.stdout.write(f"A token for {name} ({role}). It is shown only this once:\n{token}")
