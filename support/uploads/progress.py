"""Keeps an import's progress in a file, because nobody sees its writes until it has finished."""

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from support.uploads.models import Upload

STAGES = {
    "reading": _("Reading the file"),
    "checking": _("Checking its rows"),
    "saving": _("Saving"),
}


def write_progress(upload: Upload, stage: str, done: float) -> None:
    (draft := upload.folder / "draft").write_text(f"{stage} {done:.0%}".rstrip("%"))
    draft.replace(upload.folder / f"{upload.state}.progress")


def read_progress(upload: Upload) -> tuple[StrOrPromise, int | None]:
    """The stage in words, and its percentage once it has one."""
    try:
        stage, percent = (upload.folder / f"{upload.state}.progress").read_text().split()
    except FileNotFoundError:
        return (_("Working") if upload.attempts else _("Waiting for the worker")), None
    return STAGES[stage], int(percent)
