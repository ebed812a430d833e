"""One turn's calls to Claude: how many it has made, and how much time is left for another."""

import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils import timezone

from orders.deadlines import within
from support.agent.claude import client, outages
from support.agent.claude.client import Cause, Unavailable
from support.conversations.lease import Lease
from support.models import Conversation, Outage

if TYPE_CHECKING:
    from anthropic.types import Message

log = logging.getLogger(__name__)

MAX_CALLS = 10  # checks included
# From when the customer began to wait. The rest of their minute is for the embedded reader.
TIME_FOR_CLAUDE = timedelta(seconds=45)
SHORTEST_CALL = 3  # seconds. With less left, none is begun.
AFTER_A_CALL = 5  # seconds that the lease must still last, to make do without an answer
UNUSABLE_IN_A_ROW = 5  # turns, before supervisors hear of it


@dataclass
class Calls:
    lease: Lease
    seated: bool  # the worker may wait for Claude
    made: int = 0
    fallback: Cause | None = None  # why the turn went on without Claude

    @property
    def seconds_left(self) -> float:
        """How long a call may take if it begins now. It is 0 when the time is up."""
        now, due_at = timezone.now(), self.lease.conversation.due_at
        left = (min(due_at or now, now) + TIME_FOR_CLAUDE - now).total_seconds()
        return min(left, settings.MODEL_TIMEOUT) if left >= SHORTEST_CALL else 0

    @property
    def are_spent(self) -> bool:
        return self.made >= MAX_CALLS or not self.seconds_left

    def require_available(self) -> None:
        """Raise `Unavailable` if Claude cannot be called now."""
        client.require_available(self.lease.conversation, settings.MODEL)
        if not self.seconds_left:
            raise Unavailable("the customer has waited too long", Cause.LATE)

    def make(self, **request: Any) -> "Message":
        if self.made >= MAX_CALLS:
            raise Unavailable("the turn has made all of its calls")
        if self.made:  # the turn looked before its first
            self.require_available()
        seconds = self.seconds_left or SHORTEST_CALL
        self.lease.extend(seconds + AFTER_A_CALL)
        self.made += 1
        with within(seconds):
            return client.create(self.lease.conversation, **request)

    def fall_back(self, error: Unavailable) -> None:
        """Note that the turn goes on without Claude."""
        if error.cause is Cause.OFF:
            return
        log.warning("A turn goes on without Claude, because %s", error)
        self.fallback = error.cause
        if error.cause is Cause.UNUSABLE:
            outages.note_failure(Outage.ANSWERS, str(error), limit=UNUSABLE_IN_A_ROW)

    def count_fallback(self, _conversation: Conversation) -> None:
        if self.fallback:
            outages.count_fallback(self.fallback)
