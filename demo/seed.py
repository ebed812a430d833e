"""Fills the demo's database with the shop, its staff and some history."""

import shutil

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from audit.management.base import migrate
from audit.trail.checkpoints import kept_path
from demo import SHOP_NAME
from demo.history import play_history
from demo.shop import demo_store, link_pictures
from escalations.staff.roles import ensure_account
from support.models import WidgetSettings
from support.startup import load_readers
from support.uploads.files import load_store

ACCOUNTS = ["agent", "supervisor", "compliance", "owner"]


def prepare_demo(*, password: str, reset: bool) -> None:
    """Migrate the database, and seed it afresh if asked to or if it was not seeded today."""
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
        load_readers()
        seed(password)
        stamp.write_text(today)
    link_pictures()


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
