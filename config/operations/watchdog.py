"""A web process's own thread, which looks after waiting customers when no worker does."""

import logging
import threading
import time

from django.db import connection

from audit.database.clock import pull_back
from support.conversations.overdue import hand_off_overdue
from support.models import Conversation

log = logging.getLogger(__name__)

EVERY = 2  # seconds


def start_watchdog() -> None:
    threading.Thread(target=_watch, name="watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(EVERY)
        try:
            # The sweeper does this too, but it needs a worker.
            pull_back(Conversation.objects.filter(due_at__isnull=False), "due_at")
            hand_off_overdue()
        except Exception:
            log.exception("The watchdog could not look for waiting customers")
        finally:
            connection.close()
