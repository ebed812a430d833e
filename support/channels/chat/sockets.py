"""Sockets that read the database whenever they are nudged, so nothing depends on a nudge arriving."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from channels.consumer import get_handler_name
from channels.db import DatabaseSyncToAsync
from channels.generic.websocket import AsyncWebsocketConsumer

from audit.database.storable import require_storable
from support.channels.chat.origins import may_show_chat
from support.conversations import live
from support.conversations.customer import find_conversation
from support.conversations.transcript import Transcript, read_transcript
from support.models import Conversation, CustomerContext

T = TypeVar("T")

HEARTBEAT_SECONDS = 15
GATHER_SECONDS = 0.2
TOKEN_SECONDS = 5
TYPING_SECONDS = 2
BAD_FRAME, FORBIDDEN, TOO_SLOW = 4400, 4403, 4408


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    result: T = await DatabaseSyncToAsync(function, thread_sensitive=False)(*arguments)
    return result


class Revisions:
    """Heartbeats that fall due together share one query, which with thousands open is most of their cost."""

    def __init__(self) -> None:
        self._wanted: set[UUID] = set()
        self._reading: asyncio.Task[dict[UUID, int]] | None = None

    async def of(self, conversation_id: UUID) -> int | None:
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
        self._wanted.add(conversation_id)
        return (await asyncio.shield(self._reading)).get(conversation_id)

    async def _read(self) -> dict[UUID, int]:
        await asyncio.sleep(GATHER_SECONDS)
        wanted, self._wanted, self._reading = self._wanted, set(), None
        rows = Conversation.objects.filter(pk__in=wanted).values_list("pk", "revision")
        return await in_thread(lambda: dict(rows))


_revisions = Revisions()


class LiveSocket(AsyncWebsocketConsumer, ABC):
    """Checks its authority again before every frame, so it cannot outlive a sign-out."""

    heartbeat: asyncio.Task[None] | None = None

    @abstractmethod
    def admits(self) -> bool: ...

    @abstractmethod
    def read(self) -> str | None:
        """The next frame, or None if the client may no longer listen."""

    async def beat(self) -> None:
        await self.nudge()

    @abstractmethod
    async def hear(self, frame: dict[str, Any]) -> None:
        """A frame from the client. Raise ValueError, TypeError or KeyError if it is malformed."""

    def header(self, name: str) -> str | None:
        value: bytes | None = dict(self.scope["headers"]).get(name.encode())
        return None if value is None else value.decode("latin-1")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Channels skips `disconnect` when a frame is sent to a client that has just left."""
        self.groups: list[str] = []
        self.timers: list[asyncio.Task[None]] = []
        try:
            await super().__call__(scope, receive, send)
        finally:
            for timer in self.timers:
                timer.cancel()
            for group in self.groups:
                await self.channel_layer.group_discard(group, self.channel_name)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """For as long as the socket lives."""
        self.timers.append(task := asyncio.create_task(work))
        return task

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        with suppress(OSError):  # the client has left first
            await super().close(code, reason)

    async def connect(self) -> None:
        self.sending = asyncio.Lock()
        if await in_thread(self.admits):
            await self.accept()
            self.heartbeat = self.start(self._beat())
        else:
            await self.close(FORBIDDEN)

    async def join(self, group: str) -> None:
        if group not in self.groups:
            self.groups.append(group)
            await self.channel_layer.group_add(group, self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            require_storable(frame := json.loads(text_data or ""))
            await self.hear(dict(frame))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            await self.close(BAD_FRAME, "The frame is not JSON of the expected shape.")

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Without Channels' trip to one shared thread to close connections: `in_thread` does that."""
        await getattr(self, get_handler_name(message))(message)

    async def nudge(self, event: object = None) -> None:
        async with self.sending:
            frame = await in_thread(self.read)
            await (self.close(FORBIDDEN) if frame is None else self.send(frame))

    async def _beat(self) -> None:
        try:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await self.beat()
        except Exception:
            await self.close()  # the client reconnects, which beats listening to nothing


class ConversationSocket(LiveSocket):
    """The client's first frame is `{"token", "after"}`. Ours are a `Transcript`, typing or progress."""

    token = ""
    after = 0
    locked = False
    trusted = False
    wants_progress = False
    last: tuple[CustomerContext, Transcript] | None = None
    typed_at = float("-inf")

    @property
    def conversation_id(self) -> UUID:
        conversation_id: UUID = self.scope["url_route"]["kwargs"]["conversation_id"]
        return conversation_id

    def admits(self) -> bool:
        return may_show_chat(self.header("origin"), self.header("host") or "")

    async def connect(self) -> None:
        await super().connect()
        self.start(self._expect_token())

    async def hear(self, frame: dict[str, Any]) -> None:
        if not self.token:
            self.token, self.after = (
                str(frame["token"]),
                min(abs(int(frame.get("after", 0))), 2**31),
            )
            self.wants_progress = frame.get("progress") is True
            await self.join(live.group_of(self.conversation_id))
            await self.nudge()
        elif frame.get("type") == "typing":
            self._tell_staff_of_typing()

    async def typing(self, event: dict[str, Any]) -> None:
        if self.trusted and event.get("author") == "staff":
            await self.send(json.dumps({"type": "typing", "author": "staff"}))

    async def progress(self, event: dict[str, Any]) -> None:
        if self.trusted and self.wants_progress:
            await self.send(json.dumps({"type": "progress", "text": event["text"]}))

    def read(self) -> str | None:
        conversation = find_conversation(self.conversation_id, self.token)
        self.trusted, self.last = conversation is not None, None
        if conversation is None:
            return None
        # Proving who they are again brings back what was hidden.
        unlocked = self.locked and not conversation.context.lapsed
        transcript = read_transcript(conversation, 0 if unlocked else self.after)
        self.after, self.locked = conversation.last_seq, transcript.locked
        self.last = conversation.context, transcript.model_copy(update={"messages": []})
        return transcript.model_dump_json()

    async def beat(self) -> None:
        """Most often nothing has changed. Only an identity and a card do with no new revision."""
        revision = await _revisions.of(self.conversation_id)
        async with self.sending:
            if self.last:
                context, shown = self.last
                timeless = context.verified == shown.verified and not shown.proposal
                if timeless and revision == shown.revision:
                    await self.send(shown.model_dump_json())
                    return
        await self.nudge()

    def _tell_staff_of_typing(self) -> None:
        if self.trusted and time.monotonic() - self.typed_at >= TYPING_SECONDS:
            self.typed_at = time.monotonic()
            event = {
                "type": "typing",
                "author": "customer",
                "conversation": str(self.conversation_id),
            }
            live.send(live.INBOX, event)

    async def _expect_token(self) -> None:
        await asyncio.sleep(TOKEN_SECONDS)
        if not self.token:
            await self.close(TOO_SLOW, "The first frame must carry the token.")
