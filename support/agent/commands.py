"""What a reader makes of a message. Both readers speak in these types and nothing else."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from orders.records import Address, Reason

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
    order: str | None = Field(None, description="An order number that the customer gave")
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
