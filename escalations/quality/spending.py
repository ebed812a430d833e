"""Mails supervisors once when spending on Claude nears a day's or a month's cap."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import translation

from escalations.staff import team
from support.agent.claude.spending import Cap, list_caps
from support.channels.email.outbox import queue_mail
from support.conversations import live
from support.models import Policy, SpendingWarning


def caps_in_force() -> list[Cap]:
    """None without a key, because nothing is spent then."""
    return list_caps(Policy.current()) if settings.ANTHROPIC_API_KEY else []


def near_caps() -> list[Cap]:
    return [cap for cap in caps_in_force() if cap.is_near]


def warn_supervisors() -> None:
    for cap in near_caps():
        warning: dict[str, Any] = {"cap": cap.name, "dollars": cap.dollars, "since": cap.since}
        if SpendingWarning.objects.filter(**warning).exists():
            continue
        # The unique row lets one worker write the e-mail.
        with transaction.atomic(), translation.override(settings.LANGUAGE_CODE):
            if SpendingWarning.objects.get_or_create(**warning)[1]:
                for address in team.supervisors_addresses():
                    queue_mail(address, "claude_near_cap", cap=cap, url=settings.PUBLIC_URL)
                live.nudge(live.INBOX)
