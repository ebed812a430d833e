"""Counts tokens and their cost, and says when a cap on spending is near or reached."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import ceil
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from support.models import Conversation, ConversationUsage, DailyUsage, Policy

if TYPE_CHECKING:
    from anthropic.types import Usage

CACHE_WRITE, CACHE_READ = Decimal("1.25"), Decimal("0.1")  # times the input price
MILLION = Decimal(10**6)
NEAR = Decimal("0.8")  # of a cap
# The policy's field: its label, whether it is the guests', and whether it is for a month.
# Guests have caps of their own, so that they cannot spend the customers'.
CAPS = {
    "spend_per_day": (_("Customers, today"), False, False),
    "spend_per_month": (_("Customers, this month"), False, True),
    "guest_spend_per_day": (_("Guests, today"), True, False),
    "guest_spend_per_month": (_("Guests, this month"), True, True),
}


@dataclass(frozen=True)
class Cap:
    """A cap on the present day or month, with what has been spent against it."""

    name: str
    label: StrOrPromise
    guests: bool
    since: date
    dollars: Decimal
    spent: Decimal

    @property
    def is_reached(self) -> bool:
        return self.spent >= self.dollars

    @property
    def is_near(self) -> bool:
        return self.spent >= NEAR * self.dollars and not self.is_reached


def list_caps(policy: Policy) -> list[Cap]:
    today, caps = timezone.localdate(), []
    first = today.replace(day=1)
    days = list(DailyUsage.objects.filter(day__range=(first, today)))
    for name, (label, guests, monthly) in CAPS.items():
        since = first if monthly else today
        spent = sum(row.microdollars for row in days if row.guests == guests and row.day >= since)
        caps.append(Cap(name, label, guests, since, getattr(policy, name), spent / MILLION))
    return caps


def has_budget(conversation: Conversation) -> bool:
    policy = Policy.current()
    here = ConversationUsage.objects.filter(conversation=conversation).first()
    if (here.microdollars if here else 0) >= policy.spend_per_conversation * MILLION:
        return False
    return not is_day_spent(policy, guests=not conversation.context.verified)


def is_day_spent(policy: Policy, *, guests: bool) -> bool:
    """Whether nothing is left for today, under the day's cap or the month's."""
    return any(cap.is_reached for cap in list_caps(policy) if cap.guests == guests)


def price_of(model: str) -> tuple[Decimal, Decimal]:
    """Dollars for a million tokens, in and out. An unknown model gets the highest known prices."""
    known = settings.MODEL_PRICES
    pairs = [pair.split("/") for pair in ([known[model]] if model in known else known.values())]
    return max(Decimal(pair[0]) for pair in pairs), max(Decimal(pair[1]) for pair in pairs)


@transaction.atomic
def record_usage(conversation: Conversation, model: str, usage: "Usage") -> None:
    fresh, output = usage.input_tokens or 0, usage.output_tokens or 0
    written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    input_price, output_price = price_of(model)
    # Prices are dollars for a million tokens, so this is in millionths of a dollar.
    cost = (fresh + written * CACHE_WRITE + read * CACHE_READ) * input_price + output * output_price
    added = {"calls": 1, "tokens": fresh + written + read + output, "microdollars": ceil(cost)}
    today = {"day": timezone.localdate(), "guests": not conversation.context.verified}
    _add(ConversationUsage, added, conversation_id=conversation.id)
    _add(DailyUsage, added, **today)


def _add(usage: type[Any], added: dict[str, int], **key: Any) -> None:
    row = usage.objects.filter(**key)
    sums = {column: F(column) + amount for column, amount in added.items()}
    if not row.update(**sums):
        usage.objects.bulk_create([usage(**key)], ignore_conflicts=True)
        row.update(**sums)
