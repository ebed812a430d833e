from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from audit.trail import SYSTEM
from config.compliance.erasure import erase_person
from config.compliance.people import find_person
from config.management.base import MigratingCommand
from orders.errors import Refusal


class Command(MigratingCommand):
    help = "Erases one person's data, for good. Exits 2 if that has to wait."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("who", help="a customer id or an e-mail address")

    def handle(self, *args: Any, who: str, **options: Any) -> None:
        try:
            waits_for = erase_person(person=find_person(who), actor=SYSTEM)
        except Refusal as refusal:
            raise CommandError(refusal.message) from refusal
        if waits_for:
            lead = "Not erased yet. A running server does it once these are settled:"
            raise CommandError("\n  ".join([lead, *waits_for]), returncode=2)
        self.stdout.write("Their data has been erased.")
