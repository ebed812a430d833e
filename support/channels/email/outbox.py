"""Plain-text e-mail through Django's backend, from an outbox that survives a crash."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils import timezone

from audit.database.clock import pull_back_retries
from support.models import Mail, WidgetSettings

log = logging.getLogger(__name__)

MAX_TRIES = 12  # the waits double, so this is nearly three days


def render_mail(name: str, **context: Any) -> tuple[str, str]:
    """A template's first line is the subject."""
    context["shop"] = WidgetSettings.load().name
    subject, _, body = render_to_string(f"mail/{name}.txt", context).strip().partition("\n")
    return subject[:200], body.strip() + "\n"


def send_now(to: str, subject: str, body: str) -> None:
    send_mail(subject, body, None, [to])


def queue_mail(to: str, name: str, **context: Any) -> None:
    if to and settings.MAIL_IS_SET_UP:
        subject, body = render_mail(name, **context)
        Mail.objects.create(to=to, subject=subject, body=body)


def send_queued() -> None:
    pull_back_retries(Mail.objects.all(), _wait_after)
    now = timezone.now()
    for mail in Mail.objects.filter(due_at__lte=now).order_by("due_at")[:50]:
        row = Mail.objects.filter(pk=mail.pk)
        retry_at = now + _wait_after(mail.tries + 1)
        if not row.filter(tries=mail.tries).update(tries=mail.tries + 1, due_at=retry_at):
            continue  # another worker has it
        try:
            send_now(mail.to, mail.subject, mail.body)
        except (OSError, ValueError) as error:
            log.warning("E-mail %s was not sent: %s", mail.pk, type(error).__name__)
            if mail.tries + 1 < MAX_TRIES:
                continue
        row.delete()


def _wait_after(tries: int) -> timedelta:
    return timedelta(minutes=2 ** (tries - 1))
