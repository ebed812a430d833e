"""Keeps links to chats out of a plain backup, and holds a restored shop back."""

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from audit.backups.registry import Report, Secret, after_restore, register_secret
from audit.trail.events import SYSTEM
from support.conversations.changes import add_message, changing
from support.models import Action, Mail, Mode, Policy, Status
from support.policy.versions import change_policy
from support.tools import actions
from support.tools.cards import describe

NOT_BEGUN = [Status.PROPOSED, Status.CONFIRMED, Status.SUSPENDED, Status.APPROVED]


def _with_a_link() -> Q:
    """Match the mail whose link is all that opens a guest's chat."""
    return Q(body__contains=reverse("resume-chat", args=["-"]).removesuffix("-/"))


register_secret(Secret([Mail], "unsent e-mails with a link to a chat", where=_with_a_link))


@after_restore
def hold_back(report: Report) -> None:
    """Stop all that may already have happened. A write that had begun is only ever looked up."""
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
    report.voided += len(waiting)
