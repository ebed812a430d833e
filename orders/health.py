"""Checks the store and Stripe, and reports payments whose outcome is unknown."""

from collections.abc import Iterable, Iterator

from django.conf import settings
from django.db.models import QuerySet

from audit.monitoring.checks import Finding, Verdict, check
from audit.monitoring.metrics import backlog
from orders.models import Transfer
from orders.payments import checks as stripe
from orders.port import get_store


@check("store", remedy="Check the store's address and credentials.", needs="database")
def check_store() -> Iterable[Finding]:
    return get_store().diagnose()


@check("stripe", remedy="Allow api.stripe.com, or correct STRIPE_BASE_URL.", needs="database")
def check_stripe() -> Iterable[Finding]:
    return stripe.diagnose()


@check("secrets", remedy="Check the secrets in the environment.")
def check_webhook_secret() -> Iterator[Finding]:
    if settings.STRIPE_KEY and not settings.STRIPE_WEBHOOK_SECRET:
        remedy = "Set STRIPE_WEBHOOK_SECRET."
        yield Finding(Verdict.NOTE, "A Stripe refund that fails later would go unnoticed.", remedy)


@backlog("unknown_transfers", since="created_at")
def unknown_transfers() -> QuerySet[Transfer]:
    return Transfer.objects.filter(state__in=[Transfer.State.UNKNOWN, Transfer.State.LOST])
