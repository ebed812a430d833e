"""Charges take two steps, so that money moves only for a change that was made.

The card is authorised, the change commits with a `Transfer`, and that transfer captures the money.
An authorisation that is never captured takes nothing, so losing its answer is harmless.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.models import PaymentMethod
from orders.records import Provider
from orders.stripe.client import KEY, minor_units, sdk
from orders.writes import Quote

log = logging.getLogger(__name__)


@contextmanager
def authorised(customer: str, quote: Quote, key: str) -> Iterator[str]:
    """Yields the payment intent that holds the quote's charge, or "" if Stripe has no part in it."""
    charges = quote.charges if quote.when == "now" and not quote.by_staff else []
    methods = PaymentMethod.objects.filter(customer=customer, provider=Provider.STRIPE)
    method = methods.filter(reference=charges[0].method).first() if charges else None
    if method is None:
        yield ""
        return
    intent = _authorise(method, quote, f"{key}:authorise")
    try:
        yield intent
    except Refusal:
        _release(intent)
        raise


def _authorise(method: PaymentMethod, quote: Quote, key: str) -> str:
    from stripe import CardError, StripeError

    try:
        intent = sdk().v1.payment_intents.create(
            {
                "amount": minor_units(quote.charged, quote.currency),
                "currency": quote.currency.lower(),
                "customer": method.stripe_customer,
                "payment_method": method.reference,
                "capture_method": "manual",
                "confirm": True,
                "off_session": True,
                "metadata": {KEY: key},
            },
            {"idempotency_key": key},
        )
    except CardError as error:
        message = _("%(method)s was declined.") % {"method": method.label}
        raise Refusal("PAYMENT_DECLINED", message) from error
    except StripeError as error:
        log.warning("Stripe did not authorise %s: %s", key, type(error).__name__)
        intent = None
    if intent is None or intent.status != "requires_capture":
        message = _("I couldn't take the payment. Any hold on your card will lapse by itself.")
        raise Refusal("PAYMENT_NOT_TAKEN", message)
    return intent.id


def _release(intent: str) -> None:
    from stripe import StripeError

    with suppress(StripeError):  # it then lapses within days
        sdk().v1.payment_intents.cancel(intent)
