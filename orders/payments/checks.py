"""What `doctor` asks Stripe. Its writes name a payment that does not exist, so they change nothing."""

from collections.abc import Callable, Iterator
from functools import partial

from django.conf import settings

from audit.monitoring.checks import Finding, Verdict
from orders.models import Payment, PaymentMethod
from orders.payments.client import KEY, sdk
from orders.payments.refusals import MISSING, NOT_PERMITTED, WRONG_KEY, refusal_in
from orders.records import Provider

NO_SUCH_PAYMENT = "pi_counterhand_doctor"
SAMPLE = 3  # payments
USE_LIVE_KEY = (
    "Set STRIPE_API_KEY to a live secret key (sk_live_ or rk_live_) of the account that takes the "
    "shop's payments, from https://dashboard.stripe.com/apikeys, and restart."
)


def diagnose() -> Iterator[Finding]:
    payments = Payment.objects.filter(provider=Provider.STRIPE, reference__regex="^(pi|ch|py)_")
    if not settings.STRIPE_KEY:
        if payments.exists():
            yield Finding(Verdict.NOTE, "Staff have to pay Stripe's refunds by hand.", USE_LIVE_KEY)
        return
    if not settings.STRIPE_KEY.isascii() or settings.STRIPE_KEY.startswith(("pk_", "whsec_")):
        yield Finding(Verdict.FAIL, "STRIPE_API_KEY is not a secret key.", USE_LIVE_KEY)
        return
    refusals = {permission: _refusal_of(call) for permission, call in _permissions().items()}
    if WRONG_KEY in refusals.values():
        detail = "Stripe does not accept the key: it is mistyped, expired or revoked."
        yield Finding(Verdict.FAIL, detail, USE_LIVE_KEY)
    elif lacking := [name for name, reason in refusals.items() if reason == NOT_PERMITTED]:
        detail = f"The key lacks these permissions: {', '.join(lacking)}."
        remedy = "Grant them to the key in STRIPE_API_KEY, at https://dashboard.stripe.com/apikeys."
        yield Finding(Verdict.FAIL, detail, remedy)
    else:
        latest = payments.order_by("-id").values_list("reference", flat=True)[:SAMPLE]
        yield _judge_account(list(latest))


def _permissions() -> dict[str, Callable[[], object]]:
    """Each under the name that Stripe's dashboard gives it, with a call that needs it."""
    refunds, intents = sdk().v1.refunds, sdk().v1.payment_intents
    calls: dict[str, Callable[[], object]] = {
        "Refunds (read)": lambda: refunds.list({"payment_intent": NO_SUCH_PAYMENT}),
        "Refunds (write)": lambda: refunds.create({"payment_intent": NO_SUCH_PAYMENT, "amount": 1}),
        "PaymentIntents (read)": lambda: intents.retrieve(NO_SUCH_PAYMENT),
        "Charges (read)": lambda: sdk().v1.charges.retrieve("ch_counterhand_doctor"),
        "Disputes (read)": lambda: sdk().v1.disputes.retrieve("dp_counterhand_doctor"),
    }
    if PaymentMethod.objects.filter(provider=Provider.STRIPE).exclude(stripe_customer="").exists():
        calls["PaymentIntents (write)"] = lambda: intents.update(
            NO_SUCH_PAYMENT, {"metadata": {KEY: "doctor"}}
        )
    return calls


def _judge_account(references: list[str]) -> Finding:
    in_test_mode = settings.STRIPE_KEY.startswith(("sk_test_", "rk_test_"))
    if references and all(_refusal_of(partial(_read, each)) == MISSING for each in references):
        why = "it is a test-mode key" if in_test_mode else "it is for another account or mode"
        detail = f"Stripe has none of the shop's latest payments under this key: {why}."
        return Finding(Verdict.FAIL, detail, USE_LIVE_KEY)
    if in_test_mode:
        return Finding(Verdict.NOTE, "It is a test-mode key, so no real money moves.", USE_LIVE_KEY)
    seen = " It sees the shop's payments." if references else ""
    return Finding(Verdict.OK, f"Stripe accepts the key, and lets it refund.{seen}")


def _read(reference: str) -> object:
    if reference.startswith("pi_"):
        return sdk().v1.payment_intents.retrieve(reference)
    return sdk().v1.charges.retrieve(reference)


def _refusal_of(call: Callable[[], object]) -> str | None:
    from stripe import StripeError

    try:
        call()
    except StripeError as error:
        if reason := refusal_in(error):
            return reason
        status = error.http_status or type(error).__name__
        raise ConnectionError(f"Stripe gave no usable answer ({status}).") from error
    return None
