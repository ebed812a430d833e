"""Where each app registers what it holds on a person, and how that is exported and erased.

Conversations belong to `support`, which this app cannot import. So their type is `Any` here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol
from uuid import UUID
from zipfile import ZipFile

from django.apps import apps
from django.db.models import Q, QuerySet

from audit.privacy.models import Erasure
from audit.privacy.redaction import Redact
from audit.trail.events import Actor


@dataclass(frozen=True)
class Person(ABC):
    """Someone whose data is to be exported or erased."""

    customer: str  # empty for a visitor, who is known only by an address in some conversation
    name: str
    emails: frozenset[str]  # in lower case, earlier ones too
    ids: frozenset[str]  # with the guest records of their present address

    @property
    @abstractmethod
    def visitor(self) -> str:
        """What stands for a visitor's address where that must not be stored."""

    @abstractmethod
    def search(self) -> list[UUID]:
        """Find the other conversations that hold their details. Only the first call is slow."""

    @abstractmethod
    def conversations(self) -> QuerySet[Any]:
        """Those in which they proved who they are."""

    @abstractmethod
    def visits(self, among: QuerySet[Any, Any] | None = None) -> QuerySet[Any]:
        """Those in which a guest gave their details as their own. It may have been someone else.

        `among` is a query for conversations' ids, and spares the search of all the others.
        """

    @abstractmethod
    def mentions(self) -> list[Any]:
        """Someone else's conversations that hold their details."""

    @abstractmethod
    def redactor(self, conversation: Any = None) -> Redact:
        """What takes their details out of a text: one in that conversation, or one outside any."""

    @abstractmethod
    def may_be_in(self, column: str) -> Q:
        """A filter for the rows whose text may hold their details."""

    def erasures(self) -> QuerySet[Erasure]:
        return Erasure.objects.filter(customer=self.customer, visitor=self.visitor)


class Directory(Protocol):
    """Finds people and conversations. There is one, which `support` registers."""

    def person_of(self, erasure: Erasure) -> Person: ...

    def conversation(self, pk: UUID) -> QuerySet[Any]:
        """A query for that one conversation, which a restored backup may lack."""

    def emptied_by(self, erasure: Erasure) -> QuerySet[Any]:
        """The conversations of an erasure that is done."""

    def retention_days(self) -> int | None: ...

    def closed_before(self, cutoff: datetime) -> QuerySet[Any]:
        """The closed conversations that have been silent since then, and are not yet emptied."""

    def changing(self, pk: UUID) -> AbstractContextManager[Any]:
        """Lock a conversation, yield it, and save it."""


class Holder:
    """What one app holds on people. A subclass overrides the steps that its data needs.

    Every model must be listed, by its label, in one of the four attributes of one holder.
    """

    erased: Sequence[str] = ()  # their rows are deleted, or lose what is personal
    redacted: Sequence[str] = ()  # the rows are not theirs, and lose only their details
    kept: Mapping[str, str] = {}  # each with the reason
    impersonal: Sequence[str] = ()

    def list_unsettled(self, person: Person) -> list[str]:
        """Say what could not be finished without their details. An erasure waits for it."""
        return []

    def list_unsettled_in(self, conversations: QuerySet[Any]) -> list[str]:
        """Say what must be over before these conversations are emptied."""
        return []

    def settled(self, conversations: QuerySet[Any]) -> QuerySet[Any]:
        """Narrow the query to those for which `list_unsettled_in` has nothing to say."""
        return conversations

    def lock(self, person: Person) -> None:
        """Lock their rows, so that no write begins between `list_unsettled` and `erase`."""

    def erase(self, person: Person, actor: Actor, at: datetime) -> None:
        """Erase or redact what is held outside conversations. `at` is when it counts from."""

    def erase_conversation(self, conversation: Any, actor: Actor, rule: str) -> bool:
        """Empty a locked conversation, perhaps again. Return whether the trail lost content."""
        return False

    def redact_conversation(self, conversation: Any, redact: Redact, actor: Actor) -> None:
        """Take someone else's details out of a locked conversation."""

    def remember(self, customer: str) -> None:
        """Make sure that an erasure which a restore repeats will find a row to mark as erased."""

    def expire(self, cutoff: datetime) -> None:
        """Apply retention to what is held outside conversations."""

    def export(self, person: Person, conversations: QuerySet[Any], archive: ZipFile) -> None:
        """Add files to their export."""

    def export_conversation(self, conversation: Any) -> dict[str, Any]:
        """Return this app's part of a conversation's entry in an export."""
        return {}


_holders: list[Holder] = []
_directories: list[Directory] = []


def register(holder: type[Holder]) -> type[Holder]:
    _holders.append(holder())
    # Not in the order of import, because the order of locks depends on it.
    _holders.sort(key=_place_of)
    return holder


def holders() -> list[Holder]:
    """Return them in the order of `INSTALLED_APPS`, which has the lowest app first."""
    return list(_holders)


def register_directory(directory: type[Directory]) -> type[Directory]:
    _directories.append(directory())
    return directory


def directory() -> Directory:
    [only] = _directories
    return only


def _place_of(holder: Holder) -> int:
    """Return the position of its app in `INSTALLED_APPS`."""
    app = apps.get_containing_app_config(type(holder).__module__)
    assert app is not None, "A holder must be in an installed app."
    return list(apps.get_app_configs()).index(app)
