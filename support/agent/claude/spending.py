"""Counts tokens and their cost, and says when a budget is spent."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from support.models import Conversation, ConversationUsage, DailyUsage, Policy

if TYPE_CHECKING:
    from anthropic.types import Usage

CACHE_WRITE, CACHE_READ = Decimal("1.25"), Decimal("0.1")  # times the input price


def has_budget(conversation: Conversation) -> bool:
    policy = Policy.current()
    here = ConversationUsage.objects.filter(conversation=conversation).first()
    if (here.tokens if here else 0) >= policy.tokens_per_conversation:
        return False
    return not is_day_spent(policy, guests=not conversation.context.verified)


def is_day_spent(policy: Policy, *, guests: bool) -> bool:
    """Guests have a day's budget of their own, so that they cannot spend the customers'."""
    per_day = policy.guest_tokens_per_day if guests else policy.tokens_per_day
    today = DailyUsage.objects.filter(day=timezone.localdate(), guests=guests).first()
    return (today.tokens if today else 0) >= per_day


@transaction.atomic
def record_usage(conversation: Conversation, model: str, usage: "Usage") -> None:
    fresh, output = usage.input_tokens or 0, usage.output_tokens or 0
    written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    input_price, output_price = map(Decimal, settings.MODEL_PRICES.get(model, "0/0").split("/"))
    # Prices are dollars for a million tokens, so this is in millionths of a dollar.
    cost = (fresh + written * CACHE_WRITE + read * CACHE_READ) * input_price + output * output_price
    added = {"calls": 1, "tokens": fresh + written + read + output, "microdollars": round(cost)}
    today = {"day": timezone.localdate(), "guests": not conversation.context.verified}
    _add(ConversationUsage, added, conversation_id=conversation.id)
    _add(DailyUsage, added, **today)


def _add(usage: type[Any], added: dict[str, int], **key: Any) -> None:
    row = usage.objects.filter(**key)
    sums = {column: F(column) + amount for column, amount in added.items()}
    if not row.update(**sums):
        usage.objects.bulk_create([usage(**key)], ignore_conflicts=True)
        row.update(**sums)
