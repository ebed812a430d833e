"""What staff do with an upload. The worker does the rest."""

import os
import shutil
from datetime import datetime
from typing import Any

from celery import current_app
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import get_language

from audit.database.commits import after_commit
from audit.trail.events import Actor, record
from support.uploads.models import Upload

State = Upload.State


def receive_upload(
    *, file: "UploadedFile[bytes]", written_at: datetime | None, actor: Actor
) -> Upload:
    """`written_at` is the file's date on the sender's computer, and becomes an export's age."""
    upload = Upload(staff=actor.id, language=get_language() or "en")
    upload.name = FileSystemStorage(upload.path).save(file.name, file, max_length=100)
    if written_at:
        os.utime(upload.path, (written_at.timestamp(),) * 2)
    with transaction.atomic():
        upload.save()
        record("upload.received", actor=actor, upload=upload.id, personal={"text": upload.name})
        _wake_worker()
    return upload


@transaction.atomic
def start_import(*, upload: Upload, actor: Actor) -> bool:
    if moved := move(upload, State.READY, State.IMPORTING, staff=actor.id, attempts=0):
        _wake_worker()
    return moved


@transaction.atomic
def discard_upload(*, upload: Upload, actor: Actor) -> bool:
    if moved := close(upload, State.READY, State.DISCARDED):
        record("upload.discarded", actor=actor, upload=upload.id, personal={"text": upload.name})
    return moved


def move(upload: Upload, old: str, new: str, **changes: Any) -> bool:
    """False if someone else has moved it first."""
    return bool(Upload.objects.filter(pk=upload.pk, state=old).update(state=new, **changes))


def close(upload: Upload, old: str, new: str, **changes: Any) -> bool:
    """The file and its first rows hold customers' details, so both go."""
    if moved := move(upload, old, new, preview={}, **changes):
        transaction.on_commit(lambda: shutil.rmtree(upload.folder, ignore_errors=True))
    return moved


def _wake_worker() -> None:
    # If this is lost, the periodic job finds the upload.
    after_commit(current_app.send_task, "uploads.work")
