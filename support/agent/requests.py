"""What a customer asks for, once a reader has resolved it to ids and typed values."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from orders.records import Address, Name, Quantity, Reason
from support.agent.utterances import Utterance


class Intent(StrEnum):
    """Requests that are about the conversation. Every other intent is a workflow's name."""

    ANSWER = "answer"
    CONFIRM = "confirm"  # a plain yes, from someone who saw the card last
    STRAY_YES = "stray_yes"  # a plain yes that may have been to something else
    NO_THANKS = "no_thanks"  # to an offer
    NEVER_MIND = "never_mind"
    GREETING = "greeting"
    THANKS = "thanks"
    SMALL_TALK = "small_talk"
    ARE_YOU_HUMAN = "are_you_human"
    ANNOYED = "annoyed"
    NEW_CODE = "new_code"
    NO_CODE = "no_code"
    OTHER = "other"
    HUMAN = "human"
    EXCEPTION = "exception"
    COMPLAINT = "complaint"
    ACCOUNT_SECURITY = "account_security"
    FRAUD = "fraud"
    DISPUTE = "dispute"
    SAFETY = "safety"


class Item(BaseModel):
    line: int = Field(description="The id of the order's line")
    quantity: Quantity | None = None
    new_sku: Name | None = Field(None, description="The variant that they want in its place")


class Values(BaseModel):
    """All that a workflow is given. What is empty is asked for. Claude reads the descriptions."""

    order: Name | None = Field(None, description="The order's number")
    items: list[Item] = Field([], max_length=100)
    reason: Reason | None = Field(None, description="Only if they gave one. If none fits: other")
    amount: Decimal | None = Field(None, ge=0, lt=10**10, description="Only if they named one")
    any_remedy: bool = Field(False, description="They reported a fault and asked for no money")
    payment_method: Name | None = None
    address: Address | None = Field(None, description="One that they typed")
    pickup: bool = Field(False, description="They want the parcel collected")
    pickup_day: date | None = None
    products: list[Name] = Field([], max_length=3, description="The product's id")
    sku: Name | None = None
    options: list[str] = []  # of a product, such as "blue", where they name no whole variant
    quantity: int | None = Field(None, ge=0, le=100_000)
    remove: bool = Field(False, description="Take it off the list")
    query: str = ""
    cheapest: bool = False
    field: Literal["name", "phone", "email", "address"] | None = Field(
        None, description="The detail to change, if they have not given its new value"
    )
    name: str | None = Field(None, description="Their new name")
    phone: str | None = Field(None, description="Their new phone number")
    coupon: str | None = Field(None, description="The discount code")
    choices: dict[str, str] = Field(
        {}, description="Answers to this task's own questions: the option's key, by step"
    )


class Request(BaseModel):
    """What a button, a form or a plain yes or no stands for."""

    intent: str
    said: str = ""
    values: Values = Values()
    instead: bool = False  # it replaces the task under way, and keeps that task's values
    utterance: Utterance | None = None  # an unsure reading, which pressing the button confirms
