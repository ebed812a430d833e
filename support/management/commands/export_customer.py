from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.management.base import MigratingCommand
from audit.privacy.export import export_person
from audit.trail.events import SYSTEM
from orders.errors import Refusal
from support.privacy.people import find_person


class Command(MigratingCommand):
    help = "Writes all that is held about one person to a new ZIP file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("who", help="a customer id or an e-mail address")
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--with-guest-chats",
            action="store_true",
            help="add the conversations in which a guest gave this customer's details as their own",
        )

    def handle(self, *args: Any, who: str, file: Path, **options: Any) -> None:
        try:
            person = find_person(who)
            file.touch(0o600, exist_ok=False)
            with file.open("wb") as archive:
                visits = options["with_guest_chats"]
                export_person(person=person, to=archive, actor=SYSTEM, with_visits=visits)
        except Refusal as refusal:
            raise CommandError(refusal.message) from refusal
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Their data is in {file}.")
