"""Guests' ids, addresses and return slips have keys of their own, with the values that they had."""

import pytest
from django.core.signing import Signer
from django.utils.crypto import salted_hmac

from orders.erasure import guest_id
from orders.records import Address
from orders.slips import slip_url
from support.tools.limits import address_key
from tests.cast import HOME
from tests.servers import environment, run

SHOW = f"""
from orders.erasure import guest_id
from orders.records import Address
from orders.slips import slip_url
from support.tools.limits import address_key
print(guest_id("guest@example.com"), address_key(Address(**{HOME})), slip_url("R1"))
"""


def hashes(env):
    return run("shell", "-v0", "--command", SHOW, env=env).stdout


def test_the_values_are_those_that_the_secrets_gave(settings):
    settings.SECRET_KEY, settings.AUDIT_KEYS = "secret", ["newest", "oldest"]
    guest = salted_hmac("orders.guest", "gü@example.com", "oldest", algorithm="sha256")
    address = salted_hmac("support.address", "12elmstreet97201", "secret", algorithm="sha256")
    assert guest_id("gü@example.com") == f"guest-{guest.hexdigest()[:16]}"
    assert address_key(Address(**HOME)) == address.hexdigest()
    assert slip_url("R1").endswith(f"/returns/{Signer(salt='orders.slips').sign('R1')}/")


def test_they_outlast_a_change_of_every_secret(tmp_path):
    run("set_mode", "full", env=(env := environment(tmp_path)))
    changed = {"COUNTERHAND_SECRET_KEY": "another", "COUNTERHAND_AUDIT_KEYS": "a third"}
    assert hashes(env | changed) == hashes(env)


def test_a_command_without_the_server_s_secrets_does_not_fix_the_wrong_keys(tmp_path):
    server = environment(tmp_path, COUNTERHAND_SECRET_KEY="the server's")
    run("export_checkpoint", env=server)
    before = hashes(server)
    (tmp_path / "uploads/hash-keys.json").unlink()  # as the first release left its folder
    run("set_mode", "full", env=environment(tmp_path))
    assert hashes(server) == before


@pytest.mark.parametrize("text", ["", '{"orders.guest": "not hex"}'])
def test_a_damaged_file_of_keys_stops_every_command_with_its_name(tmp_path, text):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads/hash-keys.json").write_text(text)
    done = run("set_mode", "full", env=environment(tmp_path), check=False)
    assert done.returncode == 1
    assert "hash-keys.json cannot be read" in done.stderr
