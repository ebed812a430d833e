"""A restore brings back no password, role or second step that was given up since its backup."""

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.core.cache import caches
from django.test import Client

from audit.models import Event
from escalations.staff.roles import ensure_account
from escalations.staff.signin import devices, recovery
from tests.config.commands import run
from tests.conftest import drop_triggers
from tests.servers import PASSWORD


@pytest.fixture
def restore(transactional_db, settings, tmp_path, monkeypatch):
    """Loses the database, and restores `shop.zip` in a new data folder."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)
    caches["pulse"].clear()

    def move_to(name):
        settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path / name, tmp_path / name / "uploads"
        settings.DATA_DIR.mkdir()

    def restore():
        drop_triggers()
        run("flush", "--no-input")
        move_to("new")
        return run("restore", tmp_path / "shop.zip")

    move_to("old")
    yield restore
    drop_triggers()  # for the flush that follows


def signs_in(name):
    return (
        Client().post("/admin/login/", {"username": name, "password": PASSWORD}).status_code == 302
    )


def test_passwords_roles_and_closings_are_repeated_whatever_the_account_is_called(
    restore, tmp_path
):
    olga, otto = (User.objects.create_superuser(n, password=PASSWORD) for n in ("olga", "otto"))
    sam, kim = ensure_account("sam", "supervisor"), ensure_account("kim", "agent")
    User.objects.update(password=olga.password)
    run("backup", tmp_path / "shop.zip")

    (browser := Client()).force_login(olga)
    agent, active = Group.objects.get(name="agent").pk, {"is_active": True, "is_staff": True}
    for user, form in [
        (kim, {"username": "kimberly", "is_staff": True, "groups": agent}),
        (sam, {"username": "kim", "groups": agent} | active),
        (otto, {"username": "otto", "groups": agent} | active),
    ]:
        assert browser.post(f"/admin/auth/user/{user.pk}/change/", form).status_code == 302
    secret = dict.fromkeys(["password1", "password2"], "zq another password")
    browser.post(f"/admin/auth/user/{otto.pk}/password/", secret | {"usable_password": "true"})

    said = restore()
    assert [name for name in ("olga", "otto", "sam", "kim") if signs_in(name)] == ["olga", "sam"]
    assert [group.name for group in User.objects.get(username="sam").groups.all()] == ["agent"]
    assert User.objects.get(is_superuser=True).username == "olga"
    assert "changed it since: otto." in said


def test_a_password_that_was_only_hashed_anew_still_works(restore, tmp_path, settings):
    hashers = ("MD5PasswordHasher", "PBKDF2SHA1PasswordHasher")
    settings.PASSWORD_HASHERS = [f"django.contrib.auth.hashers.{name}" for name in hashers]
    sam, kim = ensure_account("sam", "agent"), ensure_account("kim", "agent")
    User.objects.filter(pk=sam.pk).update(password=make_password(PASSWORD, hasher="pbkdf2_sha1"))
    User.objects.filter(pk=kim.pk).update(password=make_password(PASSWORD))
    run("backup", tmp_path / "shop.zip")

    assert signs_in("sam")
    assert User.objects.get(pk=sam.pk).password.startswith("md5$")
    kim.set_password("zq another password")
    kim.save(update_fields=["password"])
    assert Event.objects.get(name="account.password_changed").data == {"summary": "kim"}

    assert "changed it since: kim." in restore()
    assert (signs_in("sam"), signs_in("kim")) == (True, False)


def test_an_encrypted_backup_brings_back_no_lost_phone_and_no_spent_code(
    restore, tmp_path, monkeypatch
):
    monkeypatch.setenv("COUNTERHAND_BACKUP_PASSPHRASE", "a long passphrase for the backup")
    people, codes = [ensure_account(name, "agent") for name in ("lost", "spent", "same")], {}
    for user in people:
        user.set_password(PASSWORD)
        user.save()
        user.totpdevice_set.create(name="app")
        codes[user.username] = recovery.issue_codes(user)[0]
    run("backup", tmp_path / "shop.zip")
    run("unlock_account", "lost", "--lost-phone")
    assert devices.accepts(people[1], codes["spent"])

    restore()
    assert [user.username for user in people if devices.device_of(user)] == ["spent", "same"]
    assert [u.username for u in people if devices.accepts(u, codes[u.username])] == ["same"]


def test_a_plain_backup_holds_no_app_and_no_recovery_code(restore, tmp_path):
    (sam := ensure_account("sam", "agent")).totpdevice_set.create(name="app")
    recovery.issue_codes(sam)
    run("backup", tmp_path / "shop.zip")
    restore()
    assert (devices.device_of(sam), recovery.codes_left(sam)) == (None, 0)
