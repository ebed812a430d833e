"""Keeps a periodic job from running beside itself."""

import threading
from collections.abc import Callable
from functools import wraps


def one_at_a_time(job: Callable[[], None]) -> Callable[[], None]:
    """Skips a run while this process's last one is still going.

    The clock starts a job every few seconds. Behind a slow peer, its runs would take every thread.
    """
    running = threading.Lock()

    @wraps(job)
    def unless_running() -> None:
        if running.acquire(blocking=False):
            try:
                job()
            finally:
                running.release()

    return unless_running
