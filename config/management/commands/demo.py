from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from filelock import FileLock, Timeout

from config import runtime
from config.folders import stored_secret
from demo.seed import ACCOUNTS, prepare_demo


class Command(BaseCommand):
    help = "Serves a seeded shop on loopback, from a data folder of its own."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--reset", action="store_true", help="start again from the seed")

    def handle(self, *args: Any, port: int, reset: bool, **options: Any) -> None:
        if not settings.DEMO:
            raise CommandError(
                "Run this as `counterhand demo`, which keeps it apart from real data."
            )
        try:
            with FileLock(settings.DATA_DIR / "demo.lock", timeout=0):
                self.run(port, reset)
        except Timeout as error:
            raise CommandError(f"A demo is already running from {settings.DATA_DIR}.") from error

    def run(self, port: int, reset: bool) -> None:
        listener, url = runtime.listen("127.0.0.1", port)
        password = stored_secret("password", 9)
        prepare_demo(password=password, reset=reset)
        reader = f"Claude ({settings.FAST_MODEL})" if settings.ANTHROPIC_API_KEY else "embedded"
        lines = [
            f"Storefront  {url}/",
            f"Admin       {url}/admin/",
            f"Logins      {', '.join(ACCOUNTS)}",
            f"Password    {password}",
            f"Reader      {reader}",
            f"Data        {settings.DATA_DIR}",
        ]
        runtime.serve(listener, "\n".join(lines))
