"""The log of what a restore must not undo, such as an erasure or a revoked token.

It is kept outside the database, by id only, in the folder that every process shares.
"""

from abc import abstractmethod
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field
from pydantic_core import from_json

from audit.database.commits import after_commit


class Removal(BaseModel):
    """One line of the log. An app subclasses it, and registers the subclass for its kinds."""

    kind: str
    key: str  # what it is about
    at: datetime = Field(default_factory=timezone.now)

    @abstractmethod
    def repeat(self) -> None:
        """Do it again, in a database that was restored to an earlier time."""

    @property
    def is_counted(self) -> bool:
        """Whether `restore` counts it among the erasures and revocations that it reports."""
        return True

    def log(self) -> None:
        """Write it down once the transaction commits, with that time: a backup until then lacks it."""
        after_commit(lambda: append_to_log(self.model_copy(update={"at": timezone.now()})))


R = TypeVar("R", bound=type[Removal])
_kinds: dict[str, type[Removal]] = {}


def register(*kinds: str) -> Callable[[R], R]:
    def add(removal: R) -> R:
        _kinds.update(dict.fromkeys(kinds, removal))
        return removal

    return add


def log_path() -> Path:
    return Path(settings.MEDIA_ROOT, "removals.jsonl")


def append_to_log(*removals: Removal) -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with log_path().open("a") as log:
        log.writelines(f"{removal.model_dump_json()}\n" for removal in removals)


def read_log(path: Path) -> list[Removal]:
    """Raise `ValueError` for a line that is damaged, or of a kind that no app has registered."""
    return [_read_line(line) for line in path.read_bytes().splitlines()]


def _read_line(line: bytes) -> Removal:
    match from_json(line):
        case {"kind": str(kind)} if kind in _kinds:
            return _kinds[kind].model_validate_json(line)
    raise ValueError(f"This is no known removal: {line!r}")
