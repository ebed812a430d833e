"""Checks what Claude has cost, and reports the work that waits for staff."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet

from audit.monitoring.checks import Finding, Verdict, check
from audit.monitoring.metrics import backlog
from escalations.models import Escalation, StaffTask
from escalations.quality.spending import caps_in_force
from support.agent.claude.spending import price_of


@check("spending", remedy="Correct COUNTERHAND_MODEL_PRICES.", needs="database")
def check_spending() -> Iterator[Finding]:
    for cap in caps_in_force():
        spent = f"{cap.label}: ${cap.spent:,.2f} of ${cap.dollars:,.2f}."
        if cap.is_near or (cap.dollars and cap.is_reached):
            yield Finding(
                Verdict.NOTE, spent, "To keep Claude past it, raise the cap in the policy."
            )
        else:
            yield Finding(Verdict.OK, spent)
    unpriced = {settings.FAST_MODEL, settings.MODEL} - settings.MODEL_PRICES.keys()
    for model in sorted(unpriced) if settings.ANTHROPIC_API_KEY else []:
        guess = "/".join(map(str, price_of(model)))
        detail = f"{model} has no known price, so it is counted at {guess}."
        yield Finding(Verdict.NOTE, detail, f"Add {model}=IN/OUT to COUNTERHAND_MODEL_PRICES.")


@backlog("escalations", since="opened_at")
def open_escalations() -> QuerySet[Escalation]:
    return Escalation.objects.filter(closed_at=None)


@backlog("staff_tasks", since="opened_at")
def open_tasks() -> QuerySet[StaffTask]:
    return StaffTask.objects.filter(closed_at=None)
