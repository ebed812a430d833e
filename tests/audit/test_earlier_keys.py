"""After a restore with a new key, the earlier key vouches for the past and for nothing else."""

import pytest
from django.db import connection

from audit.models import Event
from audit.trail.checkpoints import kept_path
from audit.trail.earlier_keys import KEY_CHANGED, accept_earlier, trusted_signers
from audit.trail.events import SYSTEM, record
from audit.trail.sealer import seal_events
from audit.trail.verification import Broken, verify_trail
from tests.conftest import drop_triggers


@pytest.fixture
def as_holder(db, settings, tmp_path):
    """Does something with one key, on a trail that `old` began and `new` has taken over."""
    settings.DATA_DIR = tmp_path

    def as_holder(key, deed):
        settings.AUDIT_KEYS = [key]
        done = deed()
        settings.AUDIT_KEYS = ["new"]
        return done

    as_holder("old", add_and_seal)
    accept_earlier(as_holder("old", trusted_signers))
    add_and_seal()
    verify_trail()
    return as_holder


def add_and_seal():
    record("checkpoint.exported", actor=SYSTEM)
    seal_events()


def rewrite():
    drop_triggers()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM audit_seal")
    Event.objects.exclude(name=KEY_CHANGED).update(actor="mallory")
    kept_path().unlink(missing_ok=True)
    seal_events()


def test_the_earlier_key_cannot_sign_a_later_seal(as_holder):
    as_holder("old", add_and_seal)
    with pytest.raises(Broken, match=r"Seal 3, .* false signature"):
        verify_trail()


def test_the_earlier_key_cannot_rewrite_the_past(as_holder):
    as_holder("old", rewrite)
    with pytest.raises(Broken, match=r"Seal 1, .* false signature"):
        verify_trail()


def test_whoever_can_write_to_the_database_cannot_add_a_key_of_their_own(as_holder):
    as_holder("mallory's", rewrite)
    theirs = as_holder("mallory's", trusted_signers)
    as_holder("another of mallory's", lambda: accept_earlier(theirs))
    seal_events()  # the real sealer seals whatever it finds
    with pytest.raises(Broken, match=r"Seal 1, .* false signature"):
        verify_trail()


def test_another_restore_does_not_lengthen_an_earlier_key_s_reach(as_holder):
    as_holder("old", add_and_seal)
    signers = trusted_signers()
    as_holder("newest", lambda: accept_earlier(signers))
    with pytest.raises(Broken, match=r"Seal 3, .* false signature"):
        as_holder("newest", verify_trail)
