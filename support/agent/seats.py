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
    """A key names whose work it is, such as a conversation's. One key never holds two seats."""

    def __init__(self) -> None:
        self._seated: set[Hashable] = set()
        self._line: dict[Hashable, Job] = {}
        self._counting = threading.Lock()

    def run_if_free(self, key: Hashable, job: Job) -> bool:
        with self._counting:
            if not self._take(key):
                return False
        self._serve(key, job)
        return True

    def run_in_turn(self, key: Hashable, job: Job) -> None:
        """Returns at once if it has to queue. A key that is in line already keeps its place."""
        with self._counting:
            if not self._take(key):
                self._line.setdefault(key, job)
                return
        self._serve(key, job)

    def empty_line(self) -> None:
        with self._counting:
            self._line.clear()

    def _take(self, key: Hashable) -> bool:
        if key in self._seated or len(self._seated) >= settings.MODEL_SEATS:
            return False
        self._seated.add(key)
        return True

    def _serve(self, key: Hashable, job: Job) -> None:
        """The seat goes straight to the next in line, so that nothing new can push in."""
        while True:
            try:
                job()
            except Exception:
                log.exception("A job failed")
                close_old_connections()
            with self._counting:
                self._seated.remove(key)
                key = next((each for each in self._line if each not in self._seated), None)
                if key is None:
                    return
                self._seated.add(key)
                job = self._line.pop(key)


seats = Seats()
