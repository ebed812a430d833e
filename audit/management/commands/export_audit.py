from argparse import ArgumentParser
from typing import Any

from audit.management.base import MigratingCommand
from audit.models import Event
from audit.trail.events import SYSTEM
from audit.trail.export import FORMATS, export_events


class Command(MigratingCommand):
    help = "Prints the whole audit trail, with the personal content that has not been erased."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", dest="form", choices=list(FORMATS), default="jsonl")

    def handle(self, *args: Any, form: str, **options: Any) -> None:
        for text in export_events(Event.objects.all(), form=form, actor=SYSTEM):
            self.stdout.write(text, ending="")
