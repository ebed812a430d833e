"""A restored shop has forgotten what happened since its backup, and money may have moved meanwhile."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.contrib.auth.models import User
from django.db import DatabaseError, transaction
from django.utils.translation import gettext as _

from audit.checkpoints import BadCheckpoint, Checkpoint, kept_path
from audit.models import Event
from audit.trail import SYSTEM, record
from config.operating.backups import BadBackup, load_files, load_rows, read_manifest, set_aside
from support import actions
from support.conversations import add_message, changing
from support.models import Action, Mode, Policy, Status
from support.policy import change_policy
from support.tools.cards import describe

NOT_BEGUN = [Status.PROPOSED, Status.CONFIRMED, Status.SUSPENDED, Status.APPROVED]


def restore_backup(path: Path) -> int:
    """Into an empty database, all or nothing. Returns how many requests were made void."""
    try:
        with ZipFile(path) as archive, transaction.atomic():
            made_at = read_manifest(archive)["made_at"]
            if Event.objects.exists() or User.objects.exists():
                raise BadBackup(
                    "The database is not empty. Point COUNTERHAND_DATA_DIR or DATABASE_URL at a new one."
                )
            if damaged := archive.testzip():
                raise BadBackup(f"It is damaged, at {damaged}.")
            load_rows(archive)
            voided = hold_back(made_at=made_at)
            load_files(archive)
            return voided
    except (BadZipFile, zlib.error) as error:
        raise BadBackup(f"It is damaged, or not a backup: {error}.") from error
    except DatabaseError as error:
        raise BadBackup(f"The database refused it: {error}") from error


@transaction.atomic
def hold_back(*, made_at: str | None = None) -> int:
    """Stops all that may already have happened. A write that had begun is only ever looked up."""
    lost = _lost_checkpoint()
    record("backup.restored", actor=SYSTEM, made_at=made_at, lost_checkpoint=lost)
    if Policy.current().mode != Mode.OFF:
        change_policy(actor=SYSTEM, mode=Mode.READ_ONLY)
    waiting = list(Action.objects.filter(status__in=NOT_BEGUN))
    for action in waiting:
        with changing(action.conversation_id) as conversation:
            actions.move(conversation, action, Status.VOID, SYSTEM, rule="restored")
            text = _(
                "We had to restart from a backup, which closed this request: %(action)s. "
                "Please check whether it went through before you ask again."
            )
            add_message(conversation, SYSTEM, text % {"action": describe(action)}, private=True)
    if lost:
        set_aside(kept_path())
    return len(waiting)


def _lost_checkpoint() -> Checkpoint | None:
    """How far the trail had come before the restore cut it back."""
    try:
        kept = Checkpoint.read(kept_path())
    except BadCheckpoint:
        return None
    return None if kept.is_in_chain() else kept
