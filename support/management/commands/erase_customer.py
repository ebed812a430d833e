from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from audit.management.base import MigratingCommand
from audit.privacy.erasure import NotWaiting, cancel_erasure, erase_person
from audit.trail.events import SYSTEM
from orders.errors import Refusal
from support.privacy.people import KnownPerson, find_person


class Command(MigratingCommand):
    help = "Erases one person's data, for good. Exits 2 if that has to wait."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("who", help="a customer id or an e-mail address")
        parser.add_argument("--cancel", action="store_true", help="cancel their waiting erasure")

    def handle(self, *args: Any, who: str, cancel: bool, **options: Any) -> None:
        try:
            person = find_person(who)
            if cancel:
                cancel_erasure(erasures=person.erasures(), actor=SYSTEM)
                self.stdout.write("The erasure has been cancelled.")
            else:
                self._erase(person)
        except Refusal as refusal:
            raise CommandError(refusal.message) from refusal
        except NotWaiting as error:
            raise CommandError(str(error)) from error

    def _erase(self, person: KnownPerson) -> None:
        mentions = person.mentions()
        raise_if_waiting(erase_person(person=person, actor=SYSTEM))
        self.stdout.write("Their data has been erased.")
        if mentions:
            self.stdout.write(
                "These conversations only mention them, and stay without their details: "
                f"{', '.join(map(str, mentions))}. If one is theirs, use erase_conversation."
            )
        if kept := person.typed_into_the_trail():
            self.stdout.write(
                "An earlier version wrote what they typed as an order number into these audit "
                f"events, which cannot be changed: {', '.join(map(str, kept))}."
            )


def raise_if_waiting(unsettled: list[str]) -> None:
    if unsettled:
        lead = "Not erased yet. A running server does it once these are settled:"
        raise CommandError("\n  ".join([lead, *unsettled]), returncode=2)
