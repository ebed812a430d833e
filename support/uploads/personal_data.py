"""What uploaded files, and the reports on them, may hold on a person."""

from datetime import datetime

from django.utils.translation import gettext as _

from audit.privacy.redaction import redact_rows
from audit.privacy.registry import Holder, Person, register
from audit.trail.events import Actor
from support.uploads.models import Upload

HELD = [Upload.State.CHECKING, Upload.State.READY, Upload.State.IMPORTING]


@register
class UploadData(Holder):
    redacted = ["uploads.Upload"]

    def list_unsettled(self, person: Person) -> list[str]:
        if not person.customer:
            return []
        sentence = _("The uploaded file %s has not been imported or discarded")
        return [sentence % upload.name for upload in Upload.objects.filter(state__in=HELD)]

    def erase(self, person: Person, actor: Actor, at: datetime) -> None:
        redact = person.redactor()
        redact_rows(Upload.objects.exclude(state__in=HELD), redact, "name")
        # The reasons for refusing a file quote it.
        for upload in Upload.objects.exclude(findings=[]):
            kept = [line for line in upload.findings if redact(line) == line]
            if kept != upload.findings:
                Upload.objects.filter(pk=upload.pk).update(findings=kept)
