import shutil
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.db import transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from audit.management.base import migrate
from audit.trail.checkpoints import kept_path
from config import runtime
from config.folders import stored_secret
from demo import SHOP_NAME
from demo.history import play_history
from demo.shop import demo_store, link_pictures
from escalations.staff.roles import ensure_account
from support.models import WidgetSettings
from support.uploads.files import load_store

ACCOUNTS = ["agent", "supervisor", "compliance", "owner"]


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
        stamp, today = settings.DATA_DIR / "seeded-on", str(timezone.localdate())
        # Its orders are dated from the day of seeding, so the demo starts afresh each day.
        fresh = reset or not stamp.exists() or stamp.read_text() != today
        if fresh:
            print("Setting up the demo shop…", flush=True)
            stamp.unlink(missing_ok=True)
            for path in settings.DATA_DIR.glob("db.sqlite3*"):
                path.unlink()
            kept_path().unlink(missing_ok=True)
            shutil.rmtree(settings.EMAIL_FILE_PATH, ignore_errors=True)
        migrate()
        if fresh:
            runtime.load_readers()
            seed(password)
            stamp.write_text(today)
        link_pictures()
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


@transaction.atomic
def seed(password: str) -> None:
    load_store(demo_store())
    WidgetSettings.objects.create(pk=1, name=SHOP_NAME)
    owner = User.objects.create_superuser("owner", password=password)
    for role in ACCOUNTS[:-1]:
        ensure_account(role, role)
    User.objects.update(password=owner.password)  # hashing is slow on purpose, so do it once
    User.objects.filter(username="agent").update(first_name="Robin")
    play_history()
