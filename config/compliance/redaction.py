"""Takes an erased person's details out of what stays, because it is someone else's."""

from collections.abc import Iterable
from functools import partial

from django.contrib.admin.models import LogEntry

from audit.privacy.redaction import Redact, redact_content, redact_rows
from audit.trail.events import Actor
from config.compliance.details import REDACTION, Detail, any_of
from config.compliance.mentions import may_hold
from config.compliance.people import Person
from config.compliance.unsettled import HELD_UPLOADS
from escalations.erasure import redact_casework
from support.conversations.changes import changing
from support.erasure import redact_conversation
from support.models import Mail
from support.uploads.models import Upload


def redact_mentions(person: Person, actor: Actor) -> None:
    """Needs a transaction."""
    for mentioning in person.mentions():
        redact = _redactor(person.details_in(mentioning))
        with changing(mentioning.pk) as conversation:
            redact_casework(conversation, redact)
            redact_conversation(conversation, redact, actor)
    redact = _redactor(person.details)
    redact_content(may_hold(person.details).filter(event__conversation=None), redact, actor=actor)
    redact_rows(LogEntry.objects.all(), redact, "object_repr")
    redact_rows(Upload.objects.exclude(state__in=HELD_UPLOADS), redact, "name")
    redact_rows(Mail.objects.all(), redact, "body")
    _drop_import_findings(person)


def _redactor(details: Iterable[Detail]) -> Redact:
    return partial(any_of(details).sub, REDACTION)


def _drop_import_findings(person: Person) -> None:
    """The reasons for refusing a file quote it."""
    theirs = any_of(person.details)
    for upload in Upload.objects.exclude(findings=[]):
        kept = [line for line in upload.findings if not theirs.search(line)]
        if kept != upload.findings:
            Upload.objects.filter(pk=upload.pk).update(findings=kept)
