"""Where each app registers the secrets in its tables, and its steps after a restore."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db.models import Model, Q

from audit.backups.removals import Removal


@dataclass(frozen=True)
class Secret:
    """Something that lets its holder sign, or sign in. Only an encrypted backup holds it."""

    models: Sequence[type[Model]]
    name: str = ""  # as `backup` lists it, if a shop will miss it
    columns: Sequence[str] = ()  # these are blanked. With none, whole rows are left out,
    where: Callable[[], Q] | None = None  # and then only those that match this


@dataclass
class Report:
    """What a restore has done. Its steps add to it."""

    removals: list[Removal]  # those made since the backup, which have been repeated
    voided: int = 0  # requests
    new_secrets: list[str] = field(default_factory=list)  # what to do about each
    notes: list[str] = field(default_factory=list)


Step = Callable[[Report], None]

SECRETS: list[Secret] = []
STEPS: list[Step] = []


def register_secret(secret: Secret) -> None:
    SECRETS.append(secret)


def after_restore(step: Step) -> Step:
    """Register a step. It runs in the restore's transaction, once the removals are repeated."""
    STEPS.append(step)
    return step
