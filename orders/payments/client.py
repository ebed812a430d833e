"""Stripe's SDK, set up as the rest of this package relies on."""

from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from stripe import StripeClient

TIMEOUT = 4  # seconds: a write may make two calls within its tool's timeout
KEY = "counterhand_key"  # in an object's metadata, to find it again
# Stripe's own lists, which differ from ISO 4217: it counts ISK and UGX in hundredths.
NO_MINOR_UNIT = set("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split())  # noqa: SIM905
THOUSANDTHS = {"BHD", "JOD", "KWD", "OMR", "TND"}


def sdk() -> "StripeClient":
    return _build(settings.STRIPE_KEY, settings.STRIPE_URL, TIMEOUT)


@cache
def _build(key: str, url: str, seconds: float) -> "StripeClient":
    import stripe  # slow, and most shops' commands never need it

    from orders.payments.transport import Transport

    return stripe.StripeClient(
        key,
        base_addresses={"api": url},
        max_network_retries=0,  # reconciliation looks an outcome up before it sends anything again
        http_client=Transport(seconds),
    )


def minor_units(amount: Decimal, currency: str) -> int:
    return int(
        amount.scaleb(0 if currency in NO_MINOR_UNIT else 3 if currency in THOUSANDTHS else 2)
    )
