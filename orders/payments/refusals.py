"""Tells Stripe's refusals, which did nothing, from failures that say nothing about a payment."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stripe import StripeError

log = logging.getLogger(__name__)

# After one of these, the same request may be under way, have happened, or succeed in a moment.
INCONCLUSIVE = (408, 409, 424, 429)
WRONG_KEY, NOT_PERMITTED, MISSING = "api_key_refused", "api_key_not_permitted", "resource_missing"
BY_STATUS = {401: WRONG_KEY, 403: NOT_PERMITTED, 404: MISSING}
# For staff. Stripe's own message is never kept or shown, because it can quote part of the key.
SETUP_FAULTS = {
    WRONG_KEY: "Stripe does not accept the shop's API key.",
    NOT_PERMITTED: "The shop's API key lacks a permission at Stripe.",
    MISSING: "Stripe has no such payment or card under the shop's API key, which may be a test key.",
}


def refusal_in(error: "StripeError") -> str | None:
    """Why Stripe refused, as a short code. None if it gave no definite answer."""
    status = error.http_status or 0
    if not 400 <= status < 500 or status in INCONCLUSIVE:
        return None
    kind = error.error.type if error.error else None
    return BY_STATUS.get(status) or error.code or kind or f"http_{status}"


def explain(reason: str) -> str:
    if reason in SETUP_FAULTS:
        return f"{SETUP_FAULTS[reason]} `counterhand doctor` says how to mend it."
    return f"The reason given is {reason}."


def log_failure(error: "StripeError", key: str) -> None:
    if reason := refusal_in(error):
        log.error("Stripe refused a request about %s. %s", key, explain(reason))
    else:
        log.warning("Stripe gave no answer about %s: %s", key, type(error).__name__)
