"""Whether a turn could be taken now."""

from django.db import DatabaseError
from kombu.exceptions import OperationalError
from redis import RedisError

from config.celery import app
from config.operating.pulse import worker_is_alive
from support.models import Policy


def reach_broker() -> None:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0, timeout=2)


def find_obstacle() -> str | None:
    try:
        Policy.current()
        reach_broker()
        return None if worker_is_alive() else "no worker is taking turns"
    except DatabaseError:
        return "the database cannot be reached"
    except (OperationalError, RedisError):
        return "the broker cannot be reached"
