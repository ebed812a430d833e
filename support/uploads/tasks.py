"""Checks and imports uploads, one at a time. The rows hold the work, so a restart loses none."""

import shutil
from contextlib import suppress
from datetime import timedelta
from functools import partial

from celery import shared_task
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from audit.models import ActorKind
from audit.trail.events import SYSTEM, Actor, record
from support.uploads.files import BadFile, check_files, save_files
from support.uploads.models import Upload
from support.uploads.progress import write_progress
from support.uploads.steps import State, close, discard_upload, move

MAX_ATTEMPTS = 3
KEPT = timedelta(days=1)


@shared_task(name="uploads.work")
def work() -> None:
    Upload.root().mkdir(parents=True, exist_ok=True)  # a restore brings rows, and no folder
    # The system frees this lock when its holder dies, so an import needs no lease to renew.
    with suppress(Timeout), FileLock(Upload.root() / "worker.lock", timeout=0):
        while upload := Upload.objects.filter(state__in=[State.CHECKING, State.IMPORTING]).last():
            with translation.override(upload.language):
                _attempt(upload)
        _tidy()


def _attempt(upload: Upload) -> None:
    # Counted first, so that a file that kills the worker does not do so for ever.
    move(upload, upload.state, upload.state, attempts=upload.attempts + 1)
    try:
        if upload.attempts >= MAX_ATTEMPTS:
            raise BadFile(
                upload.path, _("It was interrupted three times. The server's log may say why.")
            )
        _advance(upload)
    except BadFile as error:
        problems = [line.strip() for line in error.cause.splitlines()]
        with transaction.atomic():
            if close(upload, upload.state, State.FAILED, findings=problems):
                record(
                    "upload.failed", actor=SYSTEM, upload=upload.id, personal={"text": upload.name}
                )


def _advance(upload: Upload) -> None:
    progress = partial(write_progress, upload)
    with check_files([upload.path], progress) as [file], transaction.atomic():
        report = file.report
        replaces, checking = report.replacements(), upload.state == State.CHECKING
        # What was written here since the preview is not replaced unseen: it gets a new preview.
        if checking or not set(replaces) <= set(upload.preview.get("replaces", [])):
            preview = {
                "replaces": replaces,
                "again": not checking,
                "headers": list(report.first[0]) if report.first else [],
                "rows": [list(entry.values()) for entry in report.first],
            }
            found = {"kind": _(report.kind), "findings": report.lines(), "preview": preview}
            move(upload, upload.state, State.READY, **found)
        else:
            save_files([file], actor=Actor(ActorKind.STAFF, upload.staff), progress=progress)
            found = {"kind": _(report.kind), "findings": report.lines() + replaces}
            transaction.set_rollback(not close(upload, State.IMPORTING, State.DONE, **found))


def _tidy() -> None:
    """Deletes the files that nobody imported, and those that a crash left behind."""
    expiry = timezone.now() - KEPT
    for upload in Upload.objects.filter(state=State.READY, created_at__lt=expiry):
        discard_upload(upload=upload, actor=SYSTEM)
    wanted = Upload.objects.filter(state__in=[State.CHECKING, State.READY, State.IMPORTING])
    folders = {upload.folder for upload in wanted}
    for folder in Upload.root().iterdir():
        if (
            folder.is_dir()
            and folder not in folders
            and folder.stat().st_mtime < expiry.timestamp()
        ):
            shutil.rmtree(folder, ignore_errors=True)
