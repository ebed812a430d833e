"""Finds the authorisations that no change came to use, and releases the money that they hold."""

import logging
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit.database.clock import pull_back
from orders.models import Transfer
from orders.payments.client import KEY, sdk
from orders.payments.models import CardHold
from orders.payments.refusals import SETUP_FAULTS, log_failure, refusal_in

log = logging.getLogger(__name__)

IN_USE_FOR = timedelta(seconds=20)  # longer than any write may take
SOON, SELDOM = timedelta(seconds=5), timedelta(minutes=30)
KEY_REMEMBERED = timedelta(hours=23)
LAPSES_WITHIN = timedelta(days=31)
BATCH = 50


def release_unused() -> None:
    now = timezone.now()
    pull_back(CardHold.objects.all(), "due_at", SELDOM)
    due = CardHold.objects.filter(due_at__lte=now)
    for hold in due.order_by("due_at")[:BATCH]:
        wait = SOON if now - hold.created_at < SELDOM else SELDOM
        if due.filter(pk=hold.pk).update(due_at=now + wait):  # or another worker has it
            release_if_unused(hold)


def release_if_unused(hold: CardHold) -> None:
    """Release a hold that no change used.

    Whatever cannot be settled now keeps its row, and is tried again.
    """
    from stripe import StripeError

    try:
        settled = _settle(hold)
    except StripeError as error:
        log_failure(error, hold.key)
        settled = False
    if settled or timezone.now() - hold.created_at > LAPSES_WITHIN:
        CardHold.objects.filter(pk=hold.pk).delete()


def note_intent(hold: CardHold, intent: str) -> None:
    hold.intent, hold.request = intent, {}
    CardHold.objects.filter(pk=hold.pk).update(intent=intent, request={})


def _settle(hold: CardHold) -> bool:
    from stripe import StripeError

    if not hold.intent:
        if not (intent := _find_intent(hold)):
            return True
        note_intent(hold, intent)
    capture = Transfer.objects.filter(refund=None, payment__reference=hold.intent).first()
    if capture and capture.state != Transfer.State.DROPPED:
        # Staff may yet capture one that failed here, so it is kept until they have decided.
        return capture.state in (Transfer.State.PAID, Transfer.State.COLLECTED)
    try:
        sdk().v1.payment_intents.cancel(hold.intent)
    except StripeError as error:
        if refusal_in(error) in (None, *SETUP_FAULTS):
            raise
    return True  # also if Stripe says that it is past cancelling


def _find_intent(hold: CardHold) -> str:
    """Asks again under the same key, which also stops a request that is still on its way.

    Stripe repeats its first answer. If that was a 500, or is forgotten, the customer's list has it.
    """
    from stripe import APIError, StripeError

    age = timezone.now() - hold.created_at
    if age < KEY_REMEMBERED:
        try:
            return sdk().v1.payment_intents.create(hold.request, {"idempotency_key": hold.key}).id
        except StripeError as error:
            if refusal_in(error) not in (None, *SETUP_FAULTS):
                return ""  # declined, so nothing is held
            if not isinstance(error, APIError):
                raise
            failure = error
    since = int((hold.created_at - SELDOM).timestamp())  # Stripe's clock is not ours
    wanted: Any = {"customer": hold.request["customer"], "created": {"gte": since}, "limit": 100}
    for intent in sdk().v1.payment_intents.list(wanted).auto_paging_iter():
        if (intent.to_dict().get("metadata") or {}).get(KEY) == hold.key:
            return intent.id
    if age < KEY_REMEMBERED:
        raise failure  # Stripe can still finish a request that it answered with a 500
    return ""
