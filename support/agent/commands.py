"""What a reader makes of a message. Both readers speak in these types and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, Field

from orders.order_numbers import OrderName, OrderNumbers, runs_of
from orders.records import Address, Order, Reason

# Below this a reading is offered back as a button instead of being acted on.
SURE = 0.55
# After one of these workflows, a follow-up is likely to be about the refund or the return.
ABOUT_MONEY = ("refund", "return", "exchange", "cancel", "refund_status")


class Intent(StrEnum):
    """Readings that are about the conversation. Every other intent is a workflow's name."""

    ANSWER = "answer"
    NEVER_MIND = "never_mind"
    GREETING = "greeting"
    THANKS = "thanks"
    SMALL_TALK = "small_talk"
    ARE_YOU_HUMAN = "are_you_human"
    ANNOYED = "annoyed"
    NO_CODE = "no_code"
    OTHER = "other"
    HUMAN = "human"
    EXCEPTION = "exception"
    COMPLAINT = "complaint"
    ACCOUNT_SECURITY = "account_security"
    FRAUD = "fraud"
    DISPUTE = "dispute"
    SAFETY = "safety"


class Command(BaseModel):
    """One request, answer or correction. Values are as the customer put them: code resolves them."""

    intent: str
    confidence: float = Field(1.0, ge=0, le=1)
    text: str = Field("", description="The customer's words for this request, able to stand alone")
    additional: bool = Field(False, description="Asked for as well as the current task: 'also'")
    order: str | None = Field(None, description="An order number, just as the customer gave it")
    which_order: Literal["latest", "oldest", "same", "other"] | None = Field(
        None, description="An order pointed at without its number. 'it' and 'that order' are same"
    )
    position: int | None = Field(None, description="'the second one' is 2, 'the last one' is -1")
    item: str = Field("", description="Words naming the products meant, without any ruled out")
    everything: bool = Field(False, description="All the items, or the whole order")
    wanted: str = Field("", description="Words naming the variant or payment method wanted instead")
    quantity: int | None = Field(None, ge=0, le=100_000)
    amount: Decimal | None = Field(
        None, ge=0, lt=10**10, description="Money asked for, or the most they want to spend"
    )
    reason: Reason | None = Field(None, description="What is wrong with the item, if they said")
    address: Address | None = None
    field: Literal["name", "phone", "email", "address"] | None = Field(
        None, description="The account detail that they want to change"
    )
    name: str | None = Field(None, description="Their new name")
    phone: str | None = Field(None, description="Their new phone number")
    coupon: str | None = Field(None, description="A discount code")
    answer: str = Field("", description="Your answer to their question, from one passage")


@dataclass(frozen=True)
class Situation:
    """Where the conversation stands when a message is read."""

    workflow: str | None = None
    step: str | None = None  # the value that the agent last asked for, or "confirm"
    order_numbers: tuple[str, ...] = ()
    after: str = ""  # the workflow that ran last, which a follow-up is likely to be about
    address: Address | None = None  # the one on the card, which "sorry, apt 3C" corrects
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by order number
    labels: tuple[str, ...] = ()  # the titles, options, SKUs and postcodes in their orders
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # for references in this message

    def with_orders(self, recent: Sequence[Order], numbers: OrderNumbers) -> "Situation":
        lines = [line for order in recent for line in order.lines]
        labels = [text for line in lines for text in (line.title, line.sku, *line.options.values())]
        labels += [order.address.postcode for order in recent if order.address]
        return replace(
            self,
            order_numbers=tuple(name.number for name in numbers.names),
            aliases={name.number: name.aliases for name in numbers.names},
            labels=tuple(dict.fromkeys(labels)),
        )

    @cached_property
    def numbers(self) -> OrderNumbers:
        return OrderNumbers(
            OrderName(number=number, aliases=self.aliases.get(number, ()))
            for number in self.order_numbers
        )

    @cached_property
    def terms(self) -> frozenset[str]:
        """Each short stretch of a label, without separators: "rtx", "4090" and "rtx4090"."""
        return frozenset(
            "".join(runs[start : start + length])
            for runs in map(runs_of, self.labels)
            for start in range(len(runs))
            for length in range(1, 7)
        )
