"""The `counterhand` command."""

import os
import sys
from tempfile import TemporaryDirectory

from django.core.management import execute_from_command_line

from config.folders import data_dir

SERVICES = (
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_URL",
    "COUNTERHAND_URL",
    "COUNTERHAND_MCP",
    "SHOPIFY",
    "STRIPE",
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    match sys.argv[1:2]:
        case ["demo"]:
            _run_apart("demo", str(data_dir() / "demo"))
        case ["simulate"]:
            with TemporaryDirectory(prefix="counterhand-") as scratch:
                _run_apart("simulate", scratch)
        case _:
            execute_from_command_line()


def _run_apart(profile: str, folder: str) -> None:
    """Pretend customers must never reach a real shop's database, queue, mail server or money."""
    for name in [name for name in os.environ if name.startswith(SERVICES)]:
        del os.environ[name]
    os.environ.update(COUNTERHAND_PROFILE=profile, COUNTERHAND_DATA_DIR=folder)
    execute_from_command_line()
