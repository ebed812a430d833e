"""With a passphrase, a backup is encrypted whole and holds the secrets too."""

import io
import os
import random
import shutil
import tracemalloc
from base64 import b64decode
from types import SimpleNamespace
from unicodedata import normalize
from zipfile import is_zipfile

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.management import CommandError, call_command
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.backups.encryption import decrypt
from audit.models import Event
from audit.webhooks.models import Webhook
from tests.conftest import drop_triggers
from tests.servers import environment, run, seeded_folder

NAME, PASSPHRASE = "COUNTERHAND_BACKUP_PASSPHRASE", "a crème brûlée, and $5 more"
PLANT = """
from django.contrib.auth.models import User
from django_otp.plugins.otp_totp.models import TOTPDevice
from audit.webhooks.models import Webhook
print(TOTPDevice.objects.create(user=User.objects.get(username="owner"), name="app").key)
print(Webhook.objects.create(url="https://shop.example/hook", active=False).secret)
"""


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = shutil.copytree(seeded_folder(), tmp_path_factory.mktemp("old") / "data")
    env = environment(folder, COUNTERHAND_IDENTITY_SECRET="")
    seed, webhook = run("shell", "-v0", "--command", PLANT, env=env).stdout.split()
    run("verify_audit", env=env)
    run("backup", plain := folder / "plain.zip", env=env)
    said = run("backup", backup := folder / "shop.backup", env=env | {NAME: PASSPHRASE}).stdout
    return SimpleNamespace(
        folder=folder, backup=backup, plain=plain, said=said, seed=seed, webhook=webhook
    )


@pytest.fixture
def command(db, settings, tmp_path, monkeypatch):
    """Runs one in this process, on an empty database and the empty folder `data`."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    monkeypatch.setenv(NAME, PASSPHRASE)
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path / "data", tmp_path / "data" / "uploads"
    settings.DATA_DIR.mkdir()
    caches["pulse"].clear()

    def command(*arguments):
        call_command(*arguments, stdout=(said := io.StringIO()), stderr=said)
        return said.getvalue()

    return command


def refused(command, path, problem, settings):
    with pytest.raises(CommandError, match=f"(?s){problem}.*Nothing was restored"):
        command("restore", path)
    assert not Event.objects.exists()
    assert not User.objects.exists()
    assert not list(settings.DATA_DIR.iterdir())


def test_nothing_of_an_encrypted_backup_can_be_read(old):
    assert not is_zipfile(old.backup)
    assert b"tables/" not in old.backup.read_bytes()
    assert old.backup.stat().st_mode & 0o077 == 0
    assert "It is encrypted" in old.said


def test_an_encrypted_backup_brings_back_the_secrets(old, command, settings, monkeypatch):
    monkeypatch.setenv(NAME, normalize("NFD", PASSPHRASE))  # as another keyboard spells it
    said = command("restore", old.backup)
    assert "two-step sign-in are back" in said
    assert "A new key" not in said
    for name in ("secret-key", "identity-secret"):
        assert (settings.DATA_DIR / name).read_text() == (old.folder / name).read_text()
    assert (TOTPDevice.objects.get().key, Webhook.objects.get().secret) == (old.seed, old.webhook)


@pytest.mark.parametrize("env", [{}, {"COUNTERHAND_SECRET_KEY": "another"}], ids=["same", "other"])
def test_its_trail_verifies_whichever_key_the_restored_shop_has(old, tmp_path, env):
    env = environment(tmp_path, **env)
    run("restore", old.backup, env=env | {NAME: PASSPHRASE})
    assert "is intact" in run("verify_audit", env=env).stdout


@pytest.mark.parametrize(
    ("passphrase", "problem"), [("", f"encrypted. Set {NAME}"), ("a guess", "not the passphrase")]
)
def test_a_missing_or_wrong_passphrase_changes_nothing(
    old, command, settings, monkeypatch, passphrase, problem
):
    monkeypatch.setenv(NAME, passphrase)
    refused(command, old.backup, problem, settings)


def test_a_file_in_the_first_encrypted_format_still_opens():
    stored = b64decode(
        "Y291bnRlcmhhbmQgZW5jcnlwdGVkIGJhY2t1cCAxCmKU+IrQ8aCl0bc8619nKZsHHdo1g1FsuWrUoPF9aHaiajFP"
        "89A9NxM6VJWmdyxHdc3hrfq/6M1/Airqc7V0tnkxUYthQbP15mDLzpa11TTEqku199rBLDRXERwNUwpwJQ=="
    )
    decrypt(io.BytesIO(stored), plain := io.BytesIO(), PASSPHRASE)
    assert plain.getvalue() == b"the shop"


def flip(data, place):
    changed = bytearray(data)
    changed[place] ^= 1
    return changed


DAMAGE = {
    "first byte": lambda data: flip(data, 0),
    "salt": lambda data: flip(data, 35),
    "middle": lambda data: flip(data, len(data) // 2),
    "last byte": lambda data: flip(data, -1),
    "cut in the salt": lambda data: data[:35],
    "cut in the header": lambda data: data[:60],
    "cut after a whole chunk": lambda data: data[: 31 + 16 + 56 + 16400],
    "cut at the end": lambda data: data[:-1],
    "lengthened": lambda data: data + b"\n",
    "empty": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_encrypted_backup_changes_nothing(old, command, settings, tmp_path, damage):
    (path := tmp_path / "damaged").write_bytes(DAMAGE[damage](old.backup.read_bytes()))
    refused(command, path, "damaged", settings)


def test_a_plain_backup_with_any_part_overwritten_changes_nothing(old, command, settings, tmp_path):
    whole, noise = old.plain.read_bytes(), random.Random(0)
    for place in range(0, len(whole), 100):
        data = whole[:place] + noise.randbytes(100) + whole[place + 100 :]
        (path := tmp_path / "damaged").write_bytes(data)
        refused(command, path, "damaged", settings)


def test_a_plain_backup_restores_though_a_passphrase_is_set(old, command):
    assert "The backup was not encrypted" in command("restore", old.plain)


def test_a_short_passphrase_is_pointed_out(tmp_path):
    env = environment(tmp_path, **{NAME: "hunter2"})
    assert "short enough to guess" in run("backup", tmp_path / "shop.backup", env=env).stderr


def test_memory_does_not_grow_with_an_encrypted_backup(
    transactional_db, command, settings, tmp_path
):
    size = 32 * 1024**2
    (photos := settings.MEDIA_ROOT / "photos").mkdir(parents=True)
    (photos / "large.jpg").write_bytes(os.urandom(size))
    tracemalloc.start()
    try:
        command("backup", path := tmp_path / "shop.backup")
        (photos / "large.jpg").unlink()
        command("restore", path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        drop_triggers()  # for the flush that follows
    assert (photos / "large.jpg").stat().st_size == size
    assert peak < size / 2
