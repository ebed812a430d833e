"""How intents relate to each other. One that is named nowhere here is a request of its own kind."""

from dataclasses import dataclass

from orders.records import Reason
from support.agent.embedded.situation import ABOUT_MONEY
from support.agent.requests import Intent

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
    frozenset({"question", "return_policy", "stock", "reviews", "details"}),
    frozenset({"search", "cheaper"}),
    frozenset({"exchange", "change_items"}),
    frozenset({Reason.DAMAGED, Reason.DEFECTIVE}),
]
FAMILY = {intent: family for family in FAMILIES for intent in family}

# The examples are single messages, so what was just talked about is brought in as a prior.
CART = ("cart_add", "cart_view", "cart_quantity", "cart_remove", "coupon")
LIKELIER = 4
WORTH_OFFERING = 0.1
LIKELIER_AFTER: list[tuple[tuple[str, ...], set[str]]] = [
    (("search", "question"), {"question", "stock", "reviews", "details", "cheaper", "cart_add"}),
    (CART, {*CART, "checkout"}),
    (("order_status", "late_parcel"), {"order_status", "late_parcel"}),
    (ABOUT_MONEY, {"refund_status"}),
]
# "How long will it take?" has no subject, and is about whatever came before.
HOW_LONG = "how_long"
HOW_LONG_AFTER = dict.fromkeys(ABOUT_MONEY, "refund_status") | dict.fromkeys(
    ("order_status", "late_parcel", "checkout", "change_items", "shipping_address"), "order_status"
)
HOW_LONG_AFTER["return_policy"] = "return_policy"


@dataclass(frozen=True)
class Guess:
    intent: str
    confidence: float
    also_likely: tuple[str, ...] = ()


def family_of(intent: str) -> frozenset[str]:
    return FAMILY.get(intent, frozenset({intent}))


def in_context(chances: dict[str, float], after: str) -> dict[str, float]:
    """The probabilities, given the workflow that ran last."""
    chances = dict(chances)
    if HOW_LONG in chances:
        meant = HOW_LONG_AFTER.get(after, "question")
        chances[meant] = chances.get(meant, 0) + chances.pop(HOW_LONG)
    # A risk or a request for a person is never made less likely.
    rest = [intent for intent in chances if intent not in HANDOFFS]
    likelier = next((intents for workflows, intents in LIKELIER_AFTER if after in workflows), set())
    weighed = {name: chances[name] * (LIKELIER if name in likelier else 1) for name in rest}
    scale = sum(chances[name] for name in rest) / (sum(weighed.values()) or 1)
    return chances | {name: weight * scale for name, weight in weighed.items()}


def best_guess(chances: dict[str, float]) -> Guess:
    """The likeliest intent of the likeliest family, with that whole family's probability."""
    mass = {name: sum(chances.get(kin, 0) for kin in family_of(name)) for name in chances}
    intent = max(chances, key=lambda name: (mass[name], chances[name]))
    others = sorted(chances.keys() - family_of(intent), key=lambda name: -chances[name])
    likely = tuple(name for name in others[:2] if chances[name] >= WORTH_OFFERING)
    return Guess(intent, min(mass[intent], 1), likely)
