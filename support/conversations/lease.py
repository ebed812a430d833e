"""The right to work on a conversation. One worker holds it at a time, and a person can end it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.database.clock import SKEW, pull_back
from audit.database.commits import after_commit
from support.conversations.changes import changing, wake_worker
from support.models import Conversation, CustomerContext

TERM = timedelta(seconds=12)  # a little over a tool's usual timeout, so few calls extend it


class LeaseLost(Exception):
    """Someone else has the conversation now. Whatever was about to be said or done is dropped."""


def unattended() -> QuerySet[Conversation]:
    free = Q(lease_until=None) | Q(lease_until__lt=timezone.now())
    return Conversation.objects.filter(free, due_at__isnull=False)


def end_overlong_leases(longest_call: float) -> None:
    """One that was taken before the clock was set back gets a last term. Its worker may be dead."""
    now = timezone.now()
    latest = now + timedelta(seconds=longest_call) + TERM + SKEW
    overlong = Conversation.objects.filter(due_at__isnull=False, lease_until__gt=latest)
    pull_back(overlong, "lease_until", TERM)


def revoke_lease(conversation: Conversation) -> None:
    conversation.lease_version += 1
    conversation.lease_until = None


@dataclass
class Lease:
    conversation: Conversation  # as it was last seen
    version: int

    @classmethod
    @transaction.atomic
    def take(cls, conversation_id: UUID) -> "Lease | None":
        """Take the lease. None if there is nothing to do, or another worker is doing it."""
        now, locked = timezone.now(), Conversation.objects.select_for_update(no_key=True)
        due = locked.filter(pk=conversation_id, due_at__isnull=False).first()
        if due is None or (due.lease_until and due.lease_until >= now):
            return None
        due.lease_version, due.attempts = due.lease_version + 1, due.attempts + 1
        due.lease_until, due.in_line_until = now + TERM, None
        due.save(update_fields=["lease_version", "attempts", "lease_until", "in_line_until"])
        due.context = CustomerContext.objects.get(pk=conversation_id)
        return cls(due, due.lease_version)

    @property
    def held(self) -> bool:
        """It ends by itself when the work does."""
        return self.conversation.lease_version == self.version and bool(self.conversation.due_at)

    @contextmanager
    def changing(self) -> Iterator[Conversation]:
        """Lock the conversation, if the lease still holds.

        Every reply and every intent to write commits through here.
        """
        with changing(self.conversation.id) as conversation:
            if conversation.lease_version != self.version:
                raise LeaseLost
            conversation.lease_until, conversation.attempts = timezone.now() + TERM, 0
            yield conversation
        self.conversation = conversation

    def extend(self, seconds: float) -> None:
        """Make the lease last this long.

        Call this before anything that may take so long. It writes only if it has to.
        """
        needed = timezone.now() + timedelta(seconds=seconds)
        if (until := self.conversation.lease_until) and until > needed:
            return
        if not self._update(lease_until=needed + TERM):
            raise LeaseLost
        self.conversation.lease_until = needed + TERM

    def postpone(self) -> None:
        """The work has to wait for something else. The sweeper brings it back."""
        self._update(lease_until=timezone.now(), attempts=0)

    @transaction.atomic
    def stand_in_line(self) -> None:
        """The lease is let go meanwhile, so that a confirmation need not wait with the message."""
        seen = {"lease_version": self.version, "revision": self.conversation.revision}
        in_line = {"lease_until": None, "attempts": 0, "in_line_until": timezone.now() + TERM}
        if not Conversation.objects.filter(pk=self.conversation.id, **seen).update(**in_line):
            self.postpone()
            # What came meanwhile woke nobody, and may be urgent.
            after_commit(wake_worker, self.conversation.id)

    @transaction.atomic  # on SQLite, only a transaction queues for the write lock
    def _update(self, **changes: object) -> int:
        held = Conversation.objects.filter(pk=self.conversation.id, lease_version=self.version)
        return held.update(**changes)
