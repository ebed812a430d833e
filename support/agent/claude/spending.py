"""Counts tokens and their cost, and says when a budget is spent."""

from decimal import Decimal
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from support.models import Conversation, ConversationUsage, DailyUsage, Policy

if TYPE_CHECKING:
    from anthropic.types import Usage

CACHE_WRITE, CACHE_READ = Decimal("1.25"), Decimal("0.1")  # times the input price


def has_budget(conversation: Conversation) -> bool:
    """Guests have a day's budget of their own, so that they cannot spend the customers'."""
    policy, guests = Policy.current(), not conversation.context.verified
    here = ConversationUsage.objects.filter(
        conversation=conversation, tokens__gte=policy.tokens_per_conversation
    )
    per_day = policy.guest_tokens_per_day if guests else policy.tokens_per_day
    today = DailyUsage.objects.filter(day=timezone.localdate(), guests=guests, tokens__gte=per_day)
    return bool(per_day and policy.tokens_per_conversation) and not (
        here.exists() or today.exists()
    )


@transaction.atomic
def record_usage(conversation: Conversation, model: str, usage: "Usage") -> None:
    fresh, output = usage.input_tokens or 0, usage.output_tokens or 0
    written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    input_price, output_price = map(Decimal, settings.MODEL_PRICES.get(model, "0/0").split("/"))
    # Prices are dollars for a million tokens, so this is in millionths of a dollar.
    cost = (fresh + written * CACHE_WRITE + read * CACHE_READ) * input_price + output * output_price
    added = {"calls": 1, "tokens": fresh + written + read + output, "microdollars": round(cost)}
    increments = {name: F(name) + amount for name, amount in added.items()}
    guests = not conversation.context.verified
    here, _ = ConversationUsage.objects.get_or_create(conversation=conversation)
    today, _ = DailyUsage.objects.get_or_create(day=timezone.localdate(), guests=guests)
    ConversationUsage.objects.filter(pk=here.pk).update(**increments)
    DailyUsage.objects.filter(pk=today.pk).update(**increments)
