"""Mails supervisors once when the shop is running without Claude, and once when it is back."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone, translation

from escalations.staff import team
from support.agent.claude import outages
from support.channels.email.outbox import queue_mail
from support.conversations import live
from support.models import Outage

BETWEEN_ALARMS = timedelta(minutes=15)  # for a service that keeps coming and going


def tell_supervisors() -> None:
    outages.review()
    if not _news().exists():
        return
    # The row lock lets one worker write the e-mail.
    with transaction.atomic(), translation.override(settings.LANGUAGE_CODE):
        for outage in _news().select_for_update().order_by("subject"):
            outage.reported = outage.since is not None
            if outage.reported:
                outage.reported_at = timezone.now()
            outage.save(update_fields=["reported", "reported_at"])
            name = "claude_lost" if outage.reported else "claude_back"
            for address in team.supervisors_addresses():
                queue_mail(address, name, outage=outage, url=settings.PUBLIC_URL)
        live.nudge(live.INBOX)


def _news() -> QuerySet[Outage]:
    now = timezone.now()
    lately = Q(reported_at__range=(now - BETWEEN_ALARMS, now))
    began = Q(since__isnull=False, reported=False) & ~lately
    return Outage.objects.filter(began | Q(since=None, reported=True))
