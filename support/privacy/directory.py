"""Finds people and conversations for erasure and retention."""

from contextlib import AbstractContextManager
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from audit.privacy.models import Erasure
from audit.privacy.registry import Directory, register_directory
from support.conversations.changes import changing
from support.models import Control, Conversation, Policy
from support.privacy.people import KnownPerson, person_of


@register_directory
class ConversationDirectory(Directory):
    def person_of(self, erasure: Erasure) -> KnownPerson:
        return person_of(erasure)

    def conversation(self, pk: UUID) -> QuerySet[Conversation]:
        return Conversation.objects.filter(pk=pk)

    def emptied_by(self, erasure: Erasure) -> QuerySet[Conversation]:
        theirs = person_of(erasure).conversations().filter(started_at__lte=erasure.done_at)
        listed = filter(None, [*erasure.visits, erasure.conversation])
        return theirs | Conversation.objects.filter(pk__in=list(listed)).exclude(erased_at=None)

    def retention_days(self) -> int | None:
        return Policy.current().retention_days

    def closed_before(self, cutoff: datetime) -> QuerySet[Conversation]:
        closed = Conversation.objects.filter(control=Control.CLOSED, erased_at=None)
        return closed.filter(active_at__lt=cutoff)

    def changing(self, pk: UUID) -> AbstractContextManager[Conversation]:
        return changing(pk)
