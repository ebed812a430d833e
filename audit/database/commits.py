"""Work that follows a commit, and must not fail the change that was committed."""

import logging
from collections.abc import Callable
from typing import ParamSpec

from django.db import transaction

P = ParamSpec("P")

log = logging.getLogger(__name__)


def after_commit(work: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
    """Calls `work` once the transaction has committed. A failure is only logged.

    Django's own `robust=True` logs the callback's `__qualname__`, so it raises for a `partial`.
    """

    def attempt() -> None:
        try:
            work(*args, **kwargs)
        except Exception:
            log.exception("Work that follows a commit failed")

    transaction.on_commit(attempt)
