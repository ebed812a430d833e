import gc
import os
import shutil
from pathlib import Path

import hypothesis
import pytest
from django.conf import settings
from django.core.cache import caches
from django.db import connection
from django.utils import translation

from audit.trail.checkpoints import kept_path
from audit.trail.events import SYSTEM
from audit.trail.triggers import FORBIDDEN
from orders.imports.store_file import StoreFile
from support.agent.claude import client as claude
from support.agent.claude import outages
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import Chat, store_data
from tests.claude_server import ClaudeServer
from tests.pet_shop import open_pet_shop
from tests.servers import POSTGRES, Server

OUTSIDE_DATA = "COUNTERHAND_EVAL_DATA"

hypothesis.settings.register_profile("seeded", derandomize=True)
hypothesis.settings.load_profile("seeded")


def open_shop():
    load_store(StoreFile.model_validate(store_data()))
    change_policy(actor=SYSTEM, mode="full")


def drop_triggers():
    with connection.cursor() as cursor:
        for table, verb in [*FORBIDDEN, ("audit_event", "TRUNCATE")]:
            on_table = f"ON {table}" if connection.vendor == "postgresql" else ""
            cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{verb} {on_table}")


@pytest.fixture(autouse=True)
def _nothing_left_behind():
    """What a rollback does not undo. A request, for one, leaves its language active."""
    uploads, hash_keys = settings.MEDIA_ROOT, settings.HASH_KEYS
    yield
    settings.HASH_KEYS = hash_keys  # a restore takes those of its backup
    translation.deactivate()
    claude._resting_until.clear()  # by address, and a later stand-in may get the same port
    outages._failures.clear()
    outages._looked_at.clear()
    shutil.rmtree(uploads, ignore_errors=True)
    for cache in caches.all():
        cache.clear()


@pytest.fixture
def shop(db):
    """The cast's shop in full mode, inside a transaction that is rolled back."""
    open_shop()


@pytest.fixture
def pet_shop(db):
    open_pet_shop()


@pytest.fixture
def committed_shop(transactional_db):
    """The same with real commits, for tests that use threads."""
    open_shop()
    yield
    # The flush that follows has to empty the trail. It then puts the triggers back.
    drop_triggers()
    kept_path().unlink(missing_ok=True)


@pytest.fixture
def chat(shop):
    return Chat("c1")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real server with the cast's shop, shared by one file's tests."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def claude_server(settings, monkeypatch):
    """Turns Claude on, through the real SDK, against a strict stand-in on loopback."""
    monkeypatch.setattr(claude, "RETRY_PAUSE", 0)
    with ClaudeServer() as stand_in:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = stand_in.key, stand_in.url
        yield stand_in


@pytest.fixture
def outside_data():
    if not os.environ.get(OUTSIDE_DATA):
        pytest.skip(f"needs the outside data: set {OUTSIDE_DATA} to its folder")
    return Path(os.environ[OUTSIDE_DATA])


def pytest_configure():
    place = settings.MIDDLEWARE.index("servestatic.middleware.ServeStaticMiddleware")
    settings.MIDDLEWARE[place] = "tests.static_files.when_asked_for"


def pytest_collection_modifyitems(items):
    """Files of real processes are the long ones. Left to the end, they would leave a core idle."""
    items.sort(key=lambda item: "django_db_setup" in item.fixturenames)


def pytest_collection_finish():
    """Modules and tests stay for the whole run, and looking them over for garbage costs a tenth of it."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every service is meant to be there, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("COUNTERHAND_TEST_STRICT"):
        reason = str(report.longrepr)
        in_the_other_run = "needs PostgreSQL" in reason and not POSTGRES
        if OUTSIDE_DATA not in reason and not in_the_other_run:
            report.outcome, report.longrepr = "failed", f"may not skip here: {reason}"
    return report
