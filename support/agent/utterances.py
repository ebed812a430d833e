"""The embedded reader's notes on what a customer said.

A task keeps them, because words such as "the blue one" resolve only once the choices are known.
Workflows never read them.
"""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

from orders.records import Address, Reason


class Command(BaseModel):
    """One request, answer or correction, in the customer's own terms."""

    intent: str
    confidence: float = Field(1.0, ge=0, le=1)
    also_likely: list[str] = []  # other intents, best first, if this one is unsure
    text: str = ""  # the part of the message that it is in
    additional: bool = False  # asked for as well as the current task: "also"
    order: str | None = None  # as it was typed
    which_order: Literal["latest", "oldest", "same", "other"] | None = None
    position: int | None = None  # "the second one" is 2, and "the last one" is -1
    item: str = ""  # the words that name products, without any that are ruled out
    everything: bool = False
    excepted: str = ""  # the words for what "everything" leaves out
    wanted: str = ""  # the words for the variant or payment method that is wanted instead
    quantity: int | None = Field(None, ge=0, le=100_000)
    amount: Decimal | None = Field(None, ge=0, lt=10**10)
    reason: Reason | None = None
    address: Address | None = None
    field: Literal["name", "phone", "email", "address"] | None = None
    name: str | None = None
    phone: str | None = None
    coupon: str | None = None


class Utterance(Command):
    """A command, with what it was said in answer to."""

    said: str = ""  # the whole message
    step: str | None = None
    picks: list[str] = []  # the keys of the options that a button chose
    focus: str | None = None  # the order that "it" meant when this was said
    pressed: bool = False
    checked: bool = False  # its order has been checked against the customer's real orders
    earlier: str | None = None  # `State.mentioned` when this was said
