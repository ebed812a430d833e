from collections import deque
from contextlib import suppress

import pytest
from django.db import IntegrityError, connection, transaction

from config.database.sqlite3 import base
from orders.models import Variant
from tests.escalations.desk import at_once


@pytest.fixture
def idle(committed_shop, monkeypatch):
    """As in a server. On PostgreSQL nothing is kept here, because it has a pool of its own."""
    kept = deque()
    monkeypatch.setattr(base, "_idle", kept)
    yield kept
    base._close_idle()


def stock():
    return Variant.objects.get(pk="LAMP").stock


def test_a_closed_connection_is_used_again(idle):
    connection.close()
    assert len(idle) == (connection.vendor == "sqlite")
    assert (stock(), len(idle)) == (1, 0)


def test_a_connection_closed_in_a_transaction_is_rolled_back_and_not_kept(idle):
    with transaction.atomic():
        Variant.objects.update(stock=7)
        connection.close()
    assert (len(idle), base._writing.locked(), stock()) == (0, False, 1)


def test_writers_take_turns_and_one_that_fails_lets_the_next_go(idle):
    def add(amount):
        with suppress(IntegrityError), transaction.atomic():
            lamp = Variant.objects.select_for_update().get(pk="LAMP")
            lamp.stock += amount
            lamp.save()

    at_once(*[lambda: add(1), lambda: add(-100)] * 5)
    assert (stock(), base._writing.locked()) == (6, False)
