"""A restored shop has forgotten what happened since its backup, and money may have moved meanwhile."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError, transaction
from django.db.models import Max
from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.models import Event
from audit.trail.checkpoints import BadCheckpoint, Checkpoint, kept_path
from audit.trail.earlier_keys import accept_earlier
from audit.trail.events import SYSTEM, record
from config.keys import signing_secrets
from config.operations.backups.archive import (
    BadBackup,
    Manifest,
    load_files,
    open_backup,
    read_manifest,
    set_aside,
)
from config.operations.backups.removals import (
    Removal,
    account_of,
    append_to_log,
    log_path,
    read_log,
    repeat_removal,
)
from config.operations.backups.secrets import renew_webhook_secrets
from config.operations.backups.tables import load_tables
from config.operations.backups.upgrades import current_tables
from support.conversations.changes import add_message, changing
from support.models import Action, Mode, Policy, Status
from support.policy.versions import change_policy
from support.tools import actions
from support.tools.cards import describe

NOT_BEGUN = [Status.PROPOSED, Status.CONFIRMED, Status.SUSPENDED, Status.APPROVED]


@dataclass(frozen=True)
class Restored:
    voided: int  # requests
    repeated: int  # erasures, revocations and closed accounts
    without_password: tuple[str, ...] = ()  # accounts whose password has changed since
    manifest: Manifest | None = None
    earlier_keys: tuple[str, ...] = ()  # public keys of the trail, taken on the backup's word
    renewed_webhooks: int = 0


def restore_backup(path: Path, *, passphrase: str, log: Path | None, without_log: bool) -> Restored:
    """Into an empty database, all or nothing. `log` is where the log of removals has moved to."""
    try:
        with open_backup(path, passphrase) as archive:
            manifest = read_manifest(archive)
            if Event.objects.exists() or User.objects.exists():
                raise BadBackup(
                    "The database is not empty. Point COUNTERHAND_DATA_DIR or DATABASE_URL at a new one."
                )
            removals = [] if without_log else _read_removals(log or manifest.removals)
            _use_keys(archive, manifest)
            with current_tables(archive, manifest) as (tables, layout), transaction.atomic():
                load_tables(tables, layout)
                restored = _hold_back(removals, made_at=manifest.made_at.isoformat())
                restored = replace(
                    restored,
                    manifest=manifest,
                    earlier_keys=tuple(accept_earlier(manifest.signers)),
                    renewed_webhooks=renew_webhook_secrets(),
                )
                load_files(archive, manifest)
                return restored
    except DatabaseError as error:
        raise BadBackup(f"The database refused it: {error}") from error


@transaction.atomic
def restore_loaded(*, log: Path | None, without_log: bool) -> Restored:
    """After another tool's restore, which leaves the data folder and any log in it as they were."""
    wanted = not without_log and (log or log_path().exists())
    return _hold_back(_read_removals(log or log_path()) if wanted else [], made_at=None)


def _use_keys(archive: ZipFile, manifest: Manifest) -> None:
    """From here on, this process has the keys that the restored shop will start with."""

    def stored(name: str) -> str:
        in_backup = name in archive.namelist()
        return archive.read(name).decode().strip() if in_backup else str(settings.SECRET_KEY)

    settings.SECRET_KEY, settings.AUDIT_KEYS = signing_secrets(stored)
    settings.HASH_KEYS = manifest.hash_keys


def _read_removals(log: Path) -> list[Removal]:
    try:
        return read_log(log)
    except (OSError, ValidationError) as error:
        raise BadBackup(
            f"{log} cannot be read. It lists who was erased or shut out since the backup. "
            "Give its place with --removals FILE. If it is lost, add --without-removals, and "
            "repeat those erasures and revocations yourself."
        ) from error


def _hold_back(removals: list[Removal], *, made_at: str | None) -> Restored:
    """Stops all that may already have happened. A write that had begun is only ever looked up."""
    last = Event.objects.aggregate(last=Max("at"))["last"]
    known_until = datetime.fromisoformat(made_at) if made_at else last
    later = [each for each in removals if not known_until or each.at > known_until]
    # Read and written anew, because an earlier release's lines have fewer fields.
    here = _read_removals(log_path()) if removals and log_path().exists() else []
    kept = {each.model_dump_json() for each in here}
    lost = _lost_checkpoint()
    record("backup.restored", actor=SYSTEM, made_at=made_at, lost_checkpoint=lost)
    for removal in later:
        repeat_removal(removal)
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
    # An older backup may yet be restored, when the folder that these came from has gone.
    append_to_log(*(each for each in removals if each.model_dump_json() not in kept))
    changed = {u.username for each in later if each.kind == "password" for u in account_of(each)}
    repeated = sum(each.kind not in ("reopening", "role", "order") for each in later)
    return Restored(len(waiting), repeated, without_password=tuple(sorted(changed)))


def _lost_checkpoint() -> Checkpoint | None:
    """How far the trail had come before the restore cut it back."""
    try:
        kept = Checkpoint.read(kept_path())
    except BadCheckpoint:
        return None
    return None if kept.is_in_chain() else kept
