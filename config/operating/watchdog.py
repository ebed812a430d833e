"""A web process's own thread, which looks after waiting customers when no worker does."""

import logging
import threading
import time

from django.db import connection

from support.overdue import hand_off_overdue

log = logging.getLogger(__name__)

EVERY = 2  # seconds


def start_watchdog() -> None:
    threading.Thread(target=_watch, name="watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(EVERY)
        try:
            hand_off_overdue()
        except Exception:
            log.exception("The watchdog could not look for waiting customers")
        finally:
            connection.close()
