"""Authorises a charge before its change is made, so that money moves only for one that was.

The card is authorised, the change commits with a `Transfer`, and that transfer captures the money.
An authorisation that no change uses is released: see `holds`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone
from django.utils.translation import gettext as _

from orders.errors import Category, Refusal
from orders.models import PaymentMethod
from orders.payments.client import KEY, minor_units, sdk
from orders.payments.holds import IN_USE_FOR, note_intent, release_if_unused
from orders.payments.models import CardHold
from orders.payments.refusals import explain, log_failure, refusal_in
from orders.records import Provider
from orders.writes import Quote


@contextmanager
def authorised(customer: str, quote: Quote, key: str) -> Iterator[str]:
    """Yields the payment intent that holds the quote's charge, or "" if Stripe has no part in it."""
    charges = quote.charges if quote.when == "now" and not quote.by_staff else []
    methods = PaymentMethod.objects.filter(customer=customer, provider=Provider.STRIPE)
    method = methods.filter(reference=charges[0].method).first() if charges else None
    if method is None:
        yield ""
        return
    hold = _record_hold(method, quote, f"{key}:authorise")
    status = _authorise(hold, method)
    try:
        if status != "requires_capture":
            raise _not_taken()
        yield hold.intent
    except Refusal:
        release_if_unused(hold)
        raise


def _record_hold(method: PaymentMethod, quote: Quote, key: str) -> CardHold:
    request = {
        "amount": minor_units(quote.charged, quote.currency),
        "currency": quote.currency.lower(),
        "customer": method.stripe_customer,
        "payment_method": method.reference,
        "capture_method": "manual",
        "confirm": True,
        "off_session": True,
        "metadata": {KEY: key},
    }
    fields = {"request": request, "due_at": timezone.now() + IN_USE_FOR}
    return CardHold.objects.update_or_create(key=key, defaults=fields)[0]


def _authorise(hold: CardHold, method: PaymentMethod) -> str:
    """Returns the payment intent's status."""
    from stripe import CardError, StripeError

    try:
        intent = sdk().v1.payment_intents.create(hold.request, {"idempotency_key": hold.key})
    except CardError as error:
        hold.delete()
        message = _("%(method)s was declined.") % {"method": method.label}
        raise Refusal("PAYMENT_DECLINED", message) from error
    except StripeError as error:
        log_failure(error, hold.key)
        if (reason := refusal_in(error)) or error.http_status == 429:
            hold.delete()
        else:
            CardHold.objects.filter(pk=hold.pk).update(due_at=timezone.now())
        raise (_refused(reason) if reason else _not_taken()) from error
    note_intent(hold, intent.id)
    return intent.status


def _not_taken() -> Refusal:
    message = _("I couldn't take the payment. Any hold on your card will be released.")
    return Refusal("PAYMENT_NOT_TAKEN", message)


def _refused(reason: str) -> Refusal:
    """Build the error for a call that Stripe refused.

    The customer cannot mend this, so it is a fault, and staff hear of it.
    """
    message = f"Stripe refused to authorise the payment, and nothing is held. {explain(reason)}"
    refusal = Refusal(code="STRIPE_REFUSED", message=message, category=Category.TRANSIENT)
    refusal.changed_nothing = True
    return refusal
