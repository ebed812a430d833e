"""Mails one-time codes, apart from the turn that asked for them.

So neither an error nor a delay in the chat shows whether an address has an account. A code's
digits are drawn as it is sent, which is how it can wait for the mail server without being stored.
"""

import logging
import secrets
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone, translation

from audit.database.clock import pull_back
from support.channels.email.outbox import render_mail, send_now
from support.identity.codes import LIFETIME, digest_of, shared_with
from support.models import Code

log = logging.getLogger(__name__)

RETRY_WAIT = timedelta(seconds=15)
SHARED_FOR = LIFETIME / 2  # so whoever is given a shared code has at least the other half
BATCH = 50


def mail_codes() -> None:
    unsent, now = Code.objects.filter(unsent=True), timezone.now()
    pull_back(unsent, "retry_at", RETRY_WAIT)
    due = unsent.filter(Q(retry_at=None) | Q(retry_at__lte=now))
    for code in due.select_related("conversation").order_by("mail_tries", "pk")[:BATCH]:
        if code.sent_at < now - LIFETIME or _is_in_the_mailbox(code) or _mail(code):
            Code.objects.filter(pk=code.pk).update(unsent=False)


def _is_in_the_mailbox(code: Code) -> bool:
    recent = shared_with(code).filter(unsent=False, sent_at__gt=timezone.now() - SHARED_FOR)
    return code.shared and recent.exists()


def _mail(code: Code) -> bool:
    """False if it has to be tried again."""
    if not code.customer:  # erased meanwhile
        return True
    digits = f"{secrets.randbelow(10**code.length):0{code.length}}"
    if not Code.objects.filter(pk=code.pk, mail_tries=code.mail_tries).update(
        digest=digest_of(code, digits),
        mail_tries=code.mail_tries + 1,
        retry_at=timezone.now() + RETRY_WAIT,
    ):
        return False  # another worker has it
    with translation.override(code.conversation.language):
        subject, body = render_mail("code", code=digits)
    try:
        send_now(code.customer["email"], subject, body)
    except (OSError, ValueError) as error:
        log.warning("Code %s was not sent: %s", code.pk, type(error).__name__)
        return False
    return True
