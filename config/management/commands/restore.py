from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError
from redis import RedisError

from audit.backups.manifest import BadBackup, Manifest
from audit.backups.secrets import list_left_out
from audit.management.base import MigratingCommand
from config import environment as env
from config.operations.backups.archive import PASSPHRASE
from config.operations.backups.restore import Restored, restore_backup, restore_loaded
from config.operations.heartbeat import LASTS, worker_is_alive
from support.models import Policy


class Command(MigratingCommand):
    help = "Loads a backup into an empty database. The shop starts read-only, with proposals void."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, metavar="FILE")
        source.add_argument(
            "--already-loaded",
            action="store_true",
            help="make safe a database that another tool, such as pg_restore, has restored",
        )
        log = parser.add_mutually_exclusive_group()
        log.add_argument(
            "--removals",
            type=Path,
            metavar="FILE",
            help="the old data folder's uploads/removals.jsonl, if it has moved",
        )
        log.add_argument(
            "--without-removals",
            action="store_true",
            help="go on without that file, and bring back whoever was erased or shut out since",
        )

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        with suppress(RedisError):  # then no worker is taking tasks either
            if worker_is_alive():
                raise CommandError(f"Stop every server and worker first, and wait {LASTS} seconds.")
        log = {"log": options["removals"], "without_log": options["without_removals"]}
        try:
            if file:
                restored = restore_backup(file, passphrase=env.text(PASSPHRASE), **log)
            else:
                restored = restore_loaded(**log)
        except (BadBackup, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(
                f"{file or 'The database'}: {cause}\nNothing was restored."
            ) from error
        report = restored.report
        repeated = sum(each.is_counted for each in report.removals)
        self.stdout.write(
            f"Restored, in {Policy.current().mode} mode. Requests made void: {report.voided}. "
            f"Erasures and revocations repeated: {repeated}.\n"
            "Run `counterhand verify_audit`. Then compare your payment provider's refunds since the "
            "backup with the open staff tasks, before you change the mode."
        )
        if restored.manifest:
            self.stdout.write("\n".join(["", *_explain_secrets(restored, restored.manifest)]))
        for note in report.notes:
            self.stdout.write(note)


def _explain_secrets(restored: Restored, manifest: Manifest) -> Iterator[str]:
    """What the backup left out, and what to do about each."""
    if manifest.has_secrets:
        yield "The generated secrets and two-step sign-in are back."
        yield "Left out: sessions, and any secret that was in the environment."
    else:
        yield f"The backup was not encrypted, so it left out {list_left_out()}."
        if not env.text("COUNTERHAND_IDENTITY_SECRET"):
            place = settings.DATA_DIR / "identity-secret"
            yield f"- Your storefront must sign customers in with the identity secret in {place}."
        if manifest.two_step:
            names = ", ".join(manifest.two_step)
            yield f"- Two-step sign-in is off for {names}, who should set it up again now."
    yield from (f"- {advice}" for advice in restored.report.new_secrets)
    if keys := ", ".join(restored.earlier_keys):
        yield (
            f"- A new key signs the audit trail from here. Before, the public key was {keys}, "
            "by the backup's own word. Check that with `counterhand verify_audit --checkpoint FILE`."
        )
    owners = User.objects.filter(is_superuser=True, is_active=True).order_by("username")
    if names := ", ".join(owners.values_list("username", flat=True)):
        yield (
            f"The owner ({names}) signs in at /admin/ with the password from the time of the backup. "
            "If it is forgotten, or has changed since, run `counterhand changepassword NAME`. "
            "For a lost phone, run `counterhand unlock_account NAME --lost-phone`."
        )
    else:
        yield "The shop has no owner who can sign in. Make one with `counterhand createsuperuser`."
