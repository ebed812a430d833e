"""Work that may wait for Claude takes a seat. There are fewer seats than a worker has threads, so
a thread is always left for a confirmation, a request for a person and the periodic jobs.

The line is only a memory of what to do next. If it dies with its process, the sweeper finds the work.
"""

import logging
import threading
from collections.abc import Callable, Hashable

from django.conf import settings
from django.db import close_old_connections

Job = Callable[[], object]

log = logging.getLogger(__name__)


class NoSeat(Exception):
    """The turn needs Claude, and may not wait for it on this thread."""


class Seats:
    def __init__(self) -> None:
        self._taken = 0
        self._line: dict[Hashable, Job] = {}
        self._counting = threading.Lock()

    def run_if_free(self, job: Job) -> bool:
        with self._counting:
            if not self._take():
                return False
        self._serve(job)
        return True

    def run_in_turn(self, key: Hashable, job: Job) -> None:
        """Returns at once if it has to queue. A key that is in line already keeps its place."""
        with self._counting:
            if not self._take():
                self._line.setdefault(key, job)
                return
        self._serve(job)

    def empty_line(self) -> None:
        with self._counting:
            self._line.clear()

    def _take(self) -> bool:
        free: bool = self._taken < settings.MODEL_SEATS
        self._taken += free
        return free

    def _serve(self, job: Job | None) -> None:
        """The seat goes straight to the next in line, so that nothing new can push in."""
        while job:
            try:
                job()
            except Exception:
                log.exception("A job failed")
                close_old_connections()
            with self._counting:
                job = self._line.pop(next(iter(self._line))) if self._line else None
                self._taken -= job is None


seats = Seats()
