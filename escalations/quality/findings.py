"""What staff have said so far about a handoff or a reviewed conversation."""

import hashlib
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from escalations.models import BadCase, Escalation, Review
from support.models import Conversation

NEEDED = {True: _("Needed"), False: _("Not needed")}
MISSED = {True: _("It should have been handed off"), False: _("No handoff was needed")}


@dataclass(frozen=True)
class Finding:
    answer: bool | None
    label: StrOrPromise
    filed: BadCase | None

    @classmethod
    def of_handoff(cls, case: Escalation) -> "Finding":
        label = "" if case.needed is None else NEEDED[case.needed]
        return cls(case.needed, label, BadCase.objects.filter(escalation=case).first())

    @classmethod
    def of_review(cls, conversation: Conversation) -> "Finding":
        review = Review.objects.filter(conversation=conversation).first()
        filed = conversation.bad_cases.filter(escalation=None).first()
        return cls(review.missed, MISSED[review.missed], filed) if review else cls(None, "", filed)

    @property
    def version(self) -> str:
        """A form sends this back, so that it cannot replace a finding that it did not show."""
        filed = (self.filed.cause, self.filed.note) if self.filed else None
        return hashlib.sha256(ascii((self.answer, filed)).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        filed = [self.filed.get_cause_display(), self.filed.note] if self.filed else []
        return " · ".join(str(part) for part in [self.label, *filed] if part)
