"""The inbox's socket. It says that something changed, and the page fetches what it shows."""

import asyncio
import json
import time
from importlib import import_module
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.http import HttpRequest

from escalations.models import Escalation, Viewer
from escalations.staff import team
from escalations.staff.team import VIEW, WORK
from support.channels.chat.origins import is_own_origin
from support.channels.chat.sockets import FORBIDDEN, LiveSocket, in_thread
from support.conversations import live

CHECK_SECONDS = 2
REPORT_SECONDS = 10


class InboxSocket(LiveSocket):
    """Hears `{"type": "view", "conversation", "language"}` and `{"type": "typing", "private"}`."""

    conversation: UUID | None = None
    language = ""
    reported_at = float("-inf")

    def staff(self) -> User | None:
        """From a fresh session, since the scope's copy would outlive a sign-out."""
        request = HttpRequest()
        store = import_module(settings.SESSION_ENGINE).SessionStore
        request.session = store(self.session_key)
        user = get_user(request)
        return user if isinstance(user, User) and user.is_staff and user.has_perm(VIEW) else None

    def admits(self) -> bool:
        own = is_own_origin(self.header("origin") or "", self.header("host") or "")
        return own and self.staff() is not None

    async def connect(self) -> None:
        self.tab, self.session_key = uuid4(), self.scope["session"].session_key
        await super().connect()
        if self.heartbeat:  # it was admitted
            self.start(self._watch())
            await self.join(live.INBOX)
            await self.nudge()

    def read(self) -> str | None:
        staff = self.staff()
        if staff is None:
            return None
        if time.monotonic() - self.reported_at > REPORT_SECONDS:
            self._report(staff)
        viewers = team.others_viewing(staff, self.conversation) if self.conversation else []
        conversation = self.conversation and str(self.conversation)
        return json.dumps({"type": "changed", "conversation": conversation, "viewers": viewers})

    async def hear(self, frame: dict[str, Any]) -> None:
        if frame["type"] == "view":
            if frame.get("language") in dict(settings.LANGUAGES):
                self.language = frame["language"]
            await self._view(UUID(str(frame["conversation"])) if frame["conversation"] else None)
        elif frame["type"] == "typing":
            await in_thread(self._pass_on_typing, bool(frame.get("private")))
        else:
            raise ValueError(frame["type"])

    async def dispatch(self, message: dict[str, Any]) -> None:
        """A conversation's group also carries events that are meant for the widget."""
        if message["type"].startswith("websocket.") or message["type"] in ("nudge", "typing"):
            await super().dispatch(message)

    async def typing(self, event: dict[str, Any]) -> None:
        if event.get("conversation") != str(self.conversation):
            return
        staff = await in_thread(self.staff)
        if staff and event.get("user") != staff.pk:
            shown = {key: event.get(key, "") for key in ("type", "conversation", "author", "name")}
            await self.send(json.dumps(shown))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Channels skips `disconnect` when a frame is sent to a tab that has just closed."""
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.conversation:
                await in_thread(self._stop_viewing)

    async def _view(self, conversation: UUID | None) -> None:
        if self.conversation:
            group = live.group_of(self.conversation)
            self.groups.remove(group)
            await self.channel_layer.group_discard(group, self.channel_name)
            await in_thread(self._stop_viewing)
        self.conversation, self.reported_at = conversation, float("-inf")
        if conversation:
            await self.join(live.group_of(conversation))
        await self.nudge()
        if conversation:
            live.send(live.INBOX, {"type": "nudge"})

    async def _watch(self) -> None:
        """No event says that an account was disabled from another process, or a session ran out."""
        while await in_thread(self.staff):
            await asyncio.sleep(CHECK_SECONDS)
        await self.close(FORBIDDEN)

    def _report(self, staff: User) -> None:
        self.reported_at = time.monotonic()
        if self.conversation:
            team.mark_viewing(self.tab, staff, self.conversation)
        if staff.has_perm(WORK) and team.is_available(staff):
            team.mark_seen(staff, **({"language": self.language} if self.language else {}))

    def _stop_viewing(self) -> None:
        Viewer.objects.filter(pk=self.tab).delete()
        live.nudge(live.INBOX)

    def _pass_on_typing(self, private: bool) -> None:
        staff = self.staff()
        if staff is None or self.conversation is None or not staff.has_perm(WORK):
            return
        event = {"type": "typing", "author": "staff"}
        who = {"conversation": str(self.conversation), "user": staff.pk}
        live.send(live.INBOX, event | who | {"name": team.name_of(staff)})
        if not private and Escalation.open().filter(conversation=self.conversation).exists():
            live.send(live.group_of(self.conversation), event)
