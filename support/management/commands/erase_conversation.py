from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from audit.management.base import MigratingCommand
from audit.privacy.erasure import NotWaiting, cancel_erasure, erase_one_conversation
from audit.privacy.models import Erasure
from audit.trail.events import SYSTEM
from support.management.commands.erase_customer import raise_if_waiting
from support.privacy.people import find_conversation


class Command(MigratingCommand):
    help = "Erases one conversation's content, for good. Exits 2 if that has to wait."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("which", help="its id, or the first 8 characters")
        parser.add_argument("--cancel", action="store_true", help="cancel its waiting erasure")

    def handle(self, *args: Any, which: str, cancel: bool, **options: Any) -> None:
        if (conversation := find_conversation(which)) is None:
            raise CommandError(f"No single conversation has the id {which}.")
        if not cancel:
            raise_if_waiting(erase_one_conversation(conversation=conversation.pk, actor=SYSTEM))
            self.stdout.write("The conversation has been erased.")
            return
        try:
            ordered = Erasure.objects.filter(conversation=conversation.pk)
            cancel_erasure(erasures=ordered, actor=SYSTEM)
        except NotWaiting as error:
            raise CommandError(str(error)) from error
        self.stdout.write("The erasure has been cancelled.")
