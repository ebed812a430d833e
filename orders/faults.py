"""The refusals that say that a shop's server, or what it sent, cannot be relied on."""

from typing import Any

from orders.errors import Category, Refusal

MAX_REMOTE_TEXT = 200


def capped(text: str, length: int = MAX_REMOTE_TEXT) -> str:
    """A server's own words, on one line. They are for staff, and never shown to a customer."""
    return "".join(c if c.isprintable() else " " for c in text[:length])


def unavailable(why: str) -> Refusal:
    return Refusal("STORE_UNAVAILABLE", f"The shop's server failed: {why}", Category.TRANSIENT)


def anomaly(rule: str, message: str, **details: Any) -> Refusal:
    return Refusal(rule, message, Category.ANOMALY, **details)


def false_empty(tool: str) -> Refusal:
    return anomaly("false_empty", f"{tool} found nothing, and did not say that there is nothing.")


def partial_data(tool: str, result: object) -> Refusal:
    return anomaly("PARTIAL_DATA", f"The data behind {tool} is marked as partial.", result=result)
