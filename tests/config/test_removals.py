"""A restore does not bring back whoever was erased or shut out since its backup."""

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.management import CommandError

from audit.models import Event
from audit.privacy.erasure import continue_erasures
from escalations.staff.models import Token
from escalations.staff.roles import ensure_account
from escalations.staff.tokens import create_token
from orders.imports.store_file import StoreFile
from orders.models import Customer
from support.uploads.files import load_store
from tests.config.commands import run
from tests.conftest import drop_triggers

ZOE, NEWCOMER = ({"id": name, "email": f"{name}@example.com"} for name in ("zoe", "newcomer"))


@pytest.fixture
def backup(transactional_db, settings, tmp_path, monkeypatch):
    """Of a shop that then erased two people and shut one out. The data folder is now a new one."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    caches["pulse"].clear()

    def move_to(name):
        settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path / name, tmp_path / name / "uploads"
        settings.DATA_DIR.mkdir()

    move_to("old")
    load_store(StoreFile(customers=[ZOE, {"id": "ada", "email": "ada@example.com"}]))
    create_token(sam := ensure_account("sam", "agent"))
    owner = ensure_account("owner", "supervisor")
    run("backup", tmp_path / "shop.zip")
    load_store(StoreFile(customers=[NEWCOMER]))
    run("erase_customer", "zoe")
    run("erase_customer", "newcomer")
    Token.objects.get().delete()
    sam.is_active = False
    sam.save()
    for owner.is_active in (False, True):
        owner.save()
    drop_triggers()
    run("flush", "--no-input")
    move_to("new")
    yield tmp_path / "shop.zip"
    drop_triggers()  # for the flush that follows


def test_a_restore_repeats_the_erasures_and_revocations_made_since(backup):
    assert "repeated: 5" in run("restore", backup)
    continue_erasures()
    load_store(StoreFile(customers=[ZOE, NEWCOMER]))
    assert [*Customer.objects.exclude(email="").values_list("pk", flat=True)] == ["ada"]
    assert (Token.objects.count(), User.objects.get(is_active=True).username) == (0, "owner")
    restored_at = Event.objects.get(name="backup.restored").at
    # So an order that she has placed since the erasure is a new start.
    assert Customer.objects.get(pk="zoe").erased_at < restored_at


def test_a_restore_stops_when_it_cannot_know_who_was_erased_since(backup, tmp_path):
    (tmp_path / "old").rename(tmp_path / "moved")
    with pytest.raises(CommandError, match="--without-removals"):
        run("restore", backup)
    assert not Customer.objects.exists()
    assert "repeated: 5" in run(
        "restore", backup, f"--removals={tmp_path}/moved/uploads/removals.jsonl"
    )
