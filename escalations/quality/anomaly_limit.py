"""Stops the agent from acting alone when anomalies reach too many customers."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone, translation

from audit.trail.events import SYSTEM, record
from escalations.models import Escalation
from escalations.staff import team
from support.channels.email.outbox import queue_mail
from support.conversations.handoff import Trigger
from support.models import Mode, Policy, Proof
from support.policy.versions import change_policy

WINDOW = timedelta(hours=1)


def enforce_anomaly_limit() -> None:
    """Call it in the handoff's transaction. The lock makes anomalies that race count each other."""
    policy = Policy.lock()
    if policy.mode != Mode.FULL or policy.anomaly_ceiling is None:
        return
    customers = _customers_affected()
    if customers <= policy.anomaly_ceiling:
        return
    facts: dict[str, Any] = {"customers": customers, "ceiling": policy.anomaly_ceiling}
    record("policy.ceiling_passed", actor=SYSTEM, rule="anomaly_ceiling", **facts)
    change_policy(actor=SYSTEM, mode=Mode.APPROVE, lowered=True)
    with translation.override(settings.LANGUAGE_CODE):  # staff read this, not the customer
        for address in team.supervisors_addresses():
            queue_mail(address, "ceiling", url=settings.PUBLIC_URL, **facts)


def _customers_affected() -> int:
    """Anyone can be a guest any number of times, so guests do not count.

    Nor do anomalies from before the mode was last raised: whoever raised it had seen those.
    """
    since = timezone.now() - WINDOW
    if last_lower := Policy.objects.exclude(mode=Mode.FULL).first():
        since = max(since, Policy.objects.get(pk=last_lower.id + 1).saved_at)
    anomalies = Escalation.objects.filter(
        trigger=Trigger.ANOMALY,
        opened_at__gte=since,
        package__customer__verification__in=Proof.values,
    )
    return anomalies.values("conversation__context__customer").distinct().count()
