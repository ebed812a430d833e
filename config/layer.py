"""Carries events to the sockets of one process, when there is no Redis.

Channels' own in-memory layer looks over every open socket for each event, to see what has expired.
Here nothing expires: a socket leaves its groups when it closes, and its queue goes with it.
"""

import asyncio
from contextlib import suppress
from copy import deepcopy
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from channels.exceptions import ChannelFull
from channels.layers import BaseChannelLayer

Message = dict[str, Any]


class Layer(BaseChannelLayer):
    extensions = ["groups"]

    def __init__(self) -> None:
        super().__init__()
        self.groups: dict[str, dict[str, asyncio.Queue[Message]]] = {}
        # A queue lasts while it is in a group, or something waits on it.
        self.queues = WeakValueDictionary[str, asyncio.Queue[Message]]()

    async def new_channel(self) -> str:
        return uuid4().hex

    async def send(self, channel: str, message: Message) -> None:
        try:
            self._queue_of(channel).put_nowait(deepcopy(message))
        except asyncio.QueueFull:
            raise ChannelFull(channel) from None

    async def receive(self, channel: str) -> Message:
        return await self._queue_of(channel).get()

    async def group_add(self, group: str, channel: str) -> None:
        self.groups.setdefault(group, {})[channel] = self._queue_of(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        members = self.groups.get(group, {})
        members.pop(channel, None)
        if not members:
            self.groups.pop(group, None)

    async def group_send(self, group: str, message: Message) -> None:
        for channel in list(self.groups.get(group, ())):
            with suppress(ChannelFull):
                await self.send(channel, message)

    def _queue_of(self, channel: str) -> asyncio.Queue[Message]:
        return self.queues.setdefault(channel, asyncio.Queue(self.capacity))
