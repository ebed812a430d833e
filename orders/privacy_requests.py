"""How a store passes on a person's request for a copy of their data, or for its erasure."""

from typing import Literal

from django.dispatch import Signal

privacy_requested = Signal()


def request_privacy(
    *, store: str, kind: Literal["export", "erase"], customer: str, email: str
) -> None:
    """Ask staff to do it. `store` is the name that they see. The id or the address may be empty."""
    privacy_requested.send(None, store=store, kind=kind, customer=customer, email=email)
