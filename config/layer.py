"""Channels' in-memory layer, which would look over every open socket for each message it carries."""

import time

from channels.layers import InMemoryChannelLayer

TIDY_EVERY = 10  # seconds


class Layer(InMemoryChannelLayer):
    tidied_at = float("-inf")

    def __init__(self) -> None:
        # Channels would drop a socket from its groups after a day. Ours leave when they close.
        super().__init__(group_expiry=2**31)

    def _clean_expired(self) -> None:
        if time.monotonic() - self.tidied_at >= TIDY_EVERY:
            self.tidied_at = time.monotonic()
            super()._clean_expired()
