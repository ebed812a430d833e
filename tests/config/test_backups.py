"""The steps of docs/operating.md. With PostgreSQL, the shop also moves there from SQLite."""

import io
import json
import zipfile
from uuid import uuid4

import pytest
from django.core.cache import caches
from django.core.management import CommandError, call_command
from PIL import Image

from audit.models import Event
from audit.trail import checkpoints
from audit.trail.sealer import seal_events
from audit.trail.verification import Broken, verify_trail
from config.operations.backups.archive import MANIFEST
from support.models import Action, Policy
from tests.cast import Chat, stored_order
from tests.servers import POSTGRES, Server, wait_for


class Restored(Server):
    """On PostgreSQL, when the tests have one."""

    def _seed(self):
        self.said = self.run("restore", self.store)


@pytest.fixture
def restore(db, settings, tmp_path, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    settings.DATA_DIR = tmp_path
    caches["pulse"].clear()
    return lambda *arguments: call_command("restore", *arguments, stdout=io.StringIO())


def test_a_running_shop_is_backed_up_and_comes_back_read_only_with_its_trail(tmp_path):
    backup, photo = tmp_path / "shop.zip", io.BytesIO()
    Image.new("RGB", (8, 8)).save(photo, "PNG")
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
    old = Server(tmp_path / "old")
    old.database = None  # SQLite
    with old:
        paid, waiting = old.chat(), old.chat()
        card = paid.say("one mug in order 1001 arrived broken, refund please")["proposal"]["id"]
        paid.http.post(f"actions/{card}/confirm/")
        paid.settled()
        sent = {"files": {"photo": photo.getvalue()}, "data": {"client_id": str(uuid4())}}
        paid.http.post("photos/", **sent).raise_for_status()
        history = paid.settled()["messages"]
        card = waiting.say("cancel order 1002")["proposal"]["id"]
        wait_for((old.folder / "audit-checkpoint.json").exists)
        old.run("backup", backup)
    assert backup.stat().st_mode & 0o077 == 0

    new = Restored(tmp_path / "new", store=backup)
    new.port, new.url = old.port, old.url
    with new:
        assert "in read-only mode. Requests made void: 1" in new.said
        assert paid.state["messages"] == history
        assert waiting.http.post(f"actions/{card}/confirm/").status_code == 409
        assert waiting.say("cancel order 1002")["proposal"] is None
        assert "Stoneware Mug" in new.chat().say("do you sell mugs?")["messages"][-1]["text"]
        assert len(list(new.folder.glob("uploads/photos/*"))) == 1
        assert "is intact" in new.run("verify_audit")
    assert (new.folder / "db.sqlite3").exists() == (not POSTGRES)


def test_a_database_that_another_tool_restored_is_made_safe(shop, restore, tmp_path):
    confirmed, suspended = Chat("c1"), Chat("c1")
    confirmed.say("cancel order 1002")
    confirmed.post(f"actions/{confirmed.proposal['id']}/confirm")
    suspended.say("the throw in order 1004 arrived damaged, refund it")
    assert {action.status for action in Action.objects.all()} == {"confirmed", "suspended"}
    seal_events()
    later = checkpoints.Checkpoint.of(checkpoints.Seal.objects.get()).model_copy(update={"seal": 9})
    checkpoints.kept_path().write_text(later.model_dump_json())
    with pytest.raises(Broken, match="cut off"):
        verify_trail()

    restore("--already-loaded")
    confirmed.work()
    assert {action.status for action in Action.objects.all()} == {"void"}
    assert (Policy.current().mode, stored_order("1002").status) == ("read-only", "paid")
    assert "from a backup" in suspended.state["messages"][-1]["text"]
    assert Event.objects.get(name="backup.restored").data["lost_checkpoint"]["seal"] == 9
    assert len(list(tmp_path.glob("audit-checkpoint.json.before-restore-*"))) == 1
    verify_trail()


def backup_with(folder, **manifest):
    """A file with a manifest and nothing else."""
    with zipfile.ZipFile(path := folder / "a.zip", "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
    return path


BARE = {"made_at": "2027-01-04T10:00:00Z", "tables": {}, "removals": ""}


@pytest.mark.parametrize(
    ("manifest", "problem"),
    [
        ({}, "not made by"),
        (BARE, "No release of Counterhand made it"),
        (BARE | {"migrations": [["orders", "9999_later"]]}, "newer version.*orders.9999_later"),
    ],
    ids=["foreign", "unreleased", "newer"],
)
def test_a_backup_that_does_not_fit_changes_nothing(restore, tmp_path, manifest, problem):
    with pytest.raises(CommandError, match=problem):
        restore(backup_with(tmp_path, **manifest), "--without-removals")
    assert not Event.objects.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_shop_that_is_in_use_is_not_restored_over(shop, restore, tmp_path):
    with pytest.raises(CommandError, match="not empty"):
        restore(backup_with(tmp_path, **BARE))
    assert (Policy.current().mode, stored_order("1002").status) == ("full", "paid")


def test_a_restore_waits_for_the_workers_to_stop_and_refuses_half_a_file(restore, tmp_path):
    (path := tmp_path / "a.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(CommandError, match="damaged"):
        restore(path)
    caches["pulse"].set("worker", True)
    with pytest.raises(CommandError, match="Stop every server"):
        restore("--already-loaded")
