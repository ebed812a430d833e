"""Channels' in-memory layer, which would look over every open socket for each message it carries."""

import time

from channels.layers import InMemoryChannelLayer

TIDY_EVERY = 10  # seconds


class Layer(InMemoryChannelLayer):
    tidied_at = float("-inf")

    def _clean_expired(self) -> None:
        if time.monotonic() - self.tidied_at >= TIDY_EVERY:
            self.tidied_at = time.monotonic()
            super()._clean_expired()
