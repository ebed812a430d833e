"""Reaches open sockets. A nudge carries no state: each socket reads the database for itself."""

import asyncio
import logging
import threading
from typing import Any
from uuid import UUID

from channels.layers import get_channel_layer

from audit.database.commits import after_commit

INBOX = "inbox"

log = logging.getLogger(__name__)

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


def group_of(conversation: UUID) -> str:
    return f"conversation.{conversation.hex}"


def send_on(loop: asyncio.AbstractEventLoop) -> None:
    """The in-memory layer is not thread-safe, so a server has every nudge sent on its own loop."""
    global _loop
    _loop = loop


def nudge(group: str) -> None:
    after_commit(send, group, {"type": "nudge"})


def show_progress(conversation_id: UUID, text: str) -> None:
    """Show the customer a short line, such as "Checking your order…", until the next message.

    It is sent at once and is not stored. A failure is only logged, because the turn matters more.
    """
    try:
        send(group_of(conversation_id), {"type": "progress", "text": str(text)})
    except Exception:
        log.warning("Progress could not be sent.", exc_info=True)


def send(group: str, event: dict[str, Any]) -> None:
    with _starting:
        if _loop is None:
            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="nudges", daemon=True).start()
            send_on(loop)
    assert _loop is not None
    asyncio.run_coroutine_threadsafe(get_channel_layer().group_send(group, event), _loop)
