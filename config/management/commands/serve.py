from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from audit.management.base import MigratingCommand
from config import runtime
from config.health import list_weak_secrets
from escalations.staff.first_owner import owner_link
from support.models import Policy


class Command(MigratingCommand):
    help = "Migrates and serves. Without REDIS_URL it runs the worker too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        # Whoever guesses one can chat as any customer.
        if settings.PUBLIC_URL.startswith("https://") and (weak := list_weak_secrets()):
            raise CommandError(" ".join([*weak, "Run `counterhand doctor`."]))
        named = bool(settings.PUBLIC_URL)
        listener, url = runtime.listen(host, port)
        lines = [f"Counterhand is serving at {url}/admin/ in {Policy.current().mode} mode."]
        if host not in ("127.0.0.1", "localhost", "::1") and not named:
            lines.append("Set COUNTERHAND_URL to its public address: other host names are refused.")
        if link := owner_link():
            lines.append(f"Create the owner's account with this one-time link: {url}{link}")
        runtime.serve(listener, "\n".join(lines))
