"""Loads the embedded reader once for the process, when it is first needed."""

import threading
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from support.agent.embedded.reader import EmbeddedReader

_loading = threading.Lock()


def embedded_reader() -> "EmbeddedReader":
    with _loading:
        return _load()


@cache
def _load() -> "EmbeddedReader":
    from support.agent.embedded.reader import EmbeddedReader  # slow, and most commands never read

    return EmbeddedReader(encoder_name=settings.ENCODER, cache_dir=settings.CACHE_DIR)
