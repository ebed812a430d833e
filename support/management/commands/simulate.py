import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from pydantic import ValidationError

from audit.management.base import MigratingCommand
from audit.trail.events import SYSTEM
from orders.errors import BadImport, Refusal, list_problems
from support.models import Mode
from support.policy.versions import change_policy
from support.simulation import Script, find_mismatches, play
from support.startup import load_readers
from support.uploads.files import check_files, save_files


class Command(MigratingCommand):
    help = "Plays scripted conversations, one JSON line each, in a scratch database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--store", type=Path, required=True, metavar="STORE_FILE")

    def handle(self, *args: Any, file: Path, store: Path, **options: Any) -> None:
        if settings.PROFILE != "simulate":
            raise CommandError(
                "Run this as `counterhand simulate`, which makes a scratch database."
            )
        scripts = read_scripts(file)
        try:
            with check_files([store]) as files:
                save_files(files, actor=SYSTEM)
        except BadImport as error:
            raise CommandError(str(error)) from error
        change_policy(actor=SYSTEM, mode=Mode.FULL)
        load_readers()
        settings.MESSAGES_PER_MINUTE = 10**6  # a script types faster than any customer
        mismatches = []
        for script in scripts:
            try:
                result = play(script)
            except Refusal as refusal:
                problem = f"the store has no customer {script.customer!r}"
                raise CommandError(f"{file}, conversation {script.id}: {problem}.") from refusal
            self.stdout.write(json.dumps(result))
            mismatches += [f"{script.id}: {text}" for text in find_mismatches(script, result)]
        if mismatches:
            raise CommandError("\n".join(["Some expectations were not met.", *mismatches]))


def read_scripts(file: Path) -> list[Script]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise CommandError(f"{file} cannot be read as UTF-8 text: {error}") from error
    scripts = []
    for number, line in enumerate(lines, 1):
        try:
            scripts += [Script.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise CommandError(
                f"{file}, line {number}: {'; '.join(list_problems(error))}"
            ) from error
    return scripts
