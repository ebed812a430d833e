"""Whether a turn could be taken now."""

from datetime import timedelta
from typing import Any

from django.core.management import CommandError
from django.db import DatabaseError, connection
from kombu.exceptions import OperationalError
from redis import RedisError

from config.celery import app
from config.operations.heartbeat import worker_is_alive
from support.conversations.lease import unattended
from support.conversations.overdue import waiting_for
from support.models import Policy

# Longer than a turn waits for a seat behind one round of calls that time out.
STALLED = timedelta(seconds=20)


def require_utf8(**_: Any) -> None:
    """Another encoding works until the first customer whose name has an accent."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            [encoding] = cursor.execute("SHOW server_encoding").fetchone()
        if encoding != "UTF8":
            raise CommandError(
                f"The database's encoding is {encoding}. "
                "Make one with: createdb --encoding=UTF8 --template=template0 NAME"
            )


def reach_broker() -> None:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0, timeout=2)


def find_obstacle() -> str | None:
    try:
        Policy.current()
        reach_broker()
        if not worker_is_alive():
            return "no worker is taking turns"
        # The periodic jobs keep a worker's pulse going even when it has no seat for a turn.
        stalled = waiting_for(STALLED) & unattended()
        return "customers are waiting for a worker" if stalled.exists() else None
    except DatabaseError:
        return "the database cannot be reached"
    except (OperationalError, RedisError):
        return "the broker cannot be reached"
