"""What an operator sets, as the settings read it."""

import os
import runpy
import sys

import pytest
from django.core.management import CommandError, call_command

from config import cli


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(cli.__file__.replace("cli.py", "settings.py"))

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COUNTERHAND_TIME_ZONE", "Stockholm"),
        ("COUNTERHAND_URL", "help.shop.example"),
        ("COUNTERHAND_URL", "https://shop.example/help"),
        ("COUNTERHAND_LANGUAGE", "sv"),
        ("COUNTERHAND_WORKER_THREADS", "many"),
        ("COUNTERHAND_MODEL_TIMEOUT", "0"),
        ("COUNTERHAND_MODEL_PRICES", "claude=2"),
        ("COUNTERHAND_LOG_LEVEL", "loud"),
        ("EMAIL_URL", "smtp.example.com:587"),
        ("EMAIL_URL", "smtp://user:hunter2#x@mail.example:587"),
        ("DATABASE_URL", "mysql://user:hunter2@db.example/shop"),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_shown(settings_with, name, value):
    with pytest.raises(SystemExit, match=f"^{name} must be ") as ended:
        settings_with(**{name: value})
    assert "hunter2" not in str(ended.value)


def test_a_blank_is_unset_and_a_secret_may_begin_with_a_dollar_sign(settings_with):
    found = settings_with(COUNTERHAND_WORKER_THREADS="", COUNTERHAND_IDENTITY_SECRET="$ecret" * 8)
    assert (found["WORKER_THREADS"], found["IDENTITY_SECRET"]) == (16, "$ecret" * 8)


@pytest.mark.parametrize(
    ("url", "starttls", "tls_at_once", "port"),
    [
        ("smtp://user:secret@mail.example:587", True, False, 587),
        ("smtp+tls://user:secret@mail.example", True, False, 587),
        ("smtps://user:secret@mail.example:465", False, True, 465),
        ("smtp://user:secret@127.0.0.1:1025", False, False, 1025),
        ("smtp://relay.example", False, False, 25),
    ],
)
def test_a_mail_password_leaves_the_machine_only_over_tls(
    settings_with, url, starttls, tls_at_once, port
):
    found = settings_with(EMAIL_URL=url)
    assert [found[f"EMAIL_{name}"] for name in ("USE_TLS", "USE_SSL", "PORT")] == [
        starttls,
        tls_at_once,
        port,
    ]


@pytest.fixture
def counterhand(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    before = os.umask(0o022)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["counterhand", *map(str, arguments)])
        cli.main()

    yield run
    os.umask(before)


def test_the_command_lists_its_own_subcommands_and_not_djangos(counterhand, capsys):
    counterhand()
    listed = capsys.readouterr().out
    assert ("  import_data  " in listed, "flush" in listed) == (True, False)


def test_no_other_user_can_read_a_file_that_a_command_writes(counterhand, tmp_path):
    counterhand("spectacular", "--file", tmp_path / "written")
    assert (tmp_path / "written").stat().st_mode & 0o077 == 0


def test_a_public_server_does_not_start_with_a_secret_that_can_be_guessed(settings, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    settings.PUBLIC_URL, settings.IDENTITY_SECRET = "https://help.shop.example", "secret"
    with pytest.raises(CommandError, match="COUNTERHAND_IDENTITY_SECRET needs 32"):
        call_command("serve", "--port=-1")
