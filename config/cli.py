"""The `counterhand` command."""

import gc
import os
import sys
from importlib.metadata import version
from tempfile import TemporaryDirectory
from textwrap import fill

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

from config import environment
from config.folders import data_dir
from orders.stores.declaration import read_declarations

SERVICES = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "COUNTERHAND_URL", "STRIPE")
PACKAGES = ("audit", "config", "demo", "escalations", "orders", "support")
FOR_CONTRIBUTORS = ("makemessages", "tool_reference")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    os.umask(0o077)  # the database, uploads and exports hold personal data, in whatever folder
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(_list_commands())
        case ["version" | "--version"]:
            print(version("counterhand"))
        case ["demo", *_]:
            _run_apart("demo", str(data_dir() / "demo"))
        case ["simulate", *_]:
            with TemporaryDirectory(prefix="counterhand-") as scratch:
                _run_apart("simulate", scratch)
        case _:
            _execute()


def _execute() -> None:
    # What is loaded stays. Looking it over for garbage would be a third of a short command.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()
    execute_from_command_line()


def _list_commands() -> str:
    """Django's own list would bury these among sixty others, which still work."""
    django.setup()
    ours = {name: app for name, app in get_commands().items() if app.split(".")[0] in PACKAGES}
    rows = [
        fill(
            f"  {name:18} {load_command_class(app, name).help}",
            100,
            subsequent_indent=" " * 21,
        )
        for name, app in sorted(ours.items())
        if name not in FOR_CONTRIBUTORS
    ]
    return "\n".join(["Usage: counterhand COMMAND [--help]", "", *rows])


def _run_apart(profile: str, folder: str) -> None:
    """Run apart from the real database, queue, mail and store, which pretend customers must not reach."""
    stores = [start for store in read_declarations(environment) for start in store.variables]
    for name in [name for name in os.environ if name.startswith((*SERVICES, *stores))]:
        del os.environ[name]
    os.environ.update(COUNTERHAND_PROFILE=profile, COUNTERHAND_DATA_DIR=folder)
    _execute()
