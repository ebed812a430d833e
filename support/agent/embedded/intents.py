"""How intents relate to each other. One that is named nowhere here is a request of its own kind."""

from dataclasses import dataclass

from orders.records import Reason
from support.agent.commands import Intent

HANDOFFS = frozenset(
    {
        Intent.HUMAN,
        Intent.EXCEPTION,
        Intent.COMPLAINT,
        Intent.ACCOUNT_SECURITY,
        Intent.FRAUD,
        Intent.DISPUTE,
        Intent.SAFETY,
    }
)
CHATTER = frozenset(
    {Intent.GREETING, Intent.THANKS, Intent.SMALL_TALK, Intent.ANNOYED, Intent.OTHER}
)
NOT_REQUESTS = CHATTER | {Intent.ANSWER, Intent.NEVER_MIND}

# Doubt within a family is no reason to ask the customer: its members lead to much the same place.
FAMILIES: list[frozenset[str]] = [
    HANDOFFS,
    CHATTER,
    frozenset({"refund", "faulty_item", "return"}),
    frozenset({"order_status", "late_parcel"}),
    frozenset({"question", "return_policy"}),
    frozenset({"exchange", "change_items"}),
    frozenset({Reason.DAMAGED, Reason.DEFECTIVE}),
]
FAMILY = {intent: family for family in FAMILIES for intent in family}


@dataclass(frozen=True)
class Guess:
    intent: str
    confidence: float


def family_of(intent: str) -> frozenset[str]:
    return FAMILY.get(intent, frozenset({intent}))


def best_guess(chances: dict[str, float]) -> Guess:
    """The likeliest intent of the likeliest family, with that whole family's probability."""
    mass = {name: sum(chances.get(kin, 0) for kin in family_of(name)) for name in chances}
    intent = max(chances, key=lambda name: (mass[name], chances[name]))
    return Guess(intent, min(mass[intent], 1))
