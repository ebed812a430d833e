"""The changes that a store can be asked for, and what it answers.

A write is first quoted, which changes nothing, and later performed against that same quote.
No write names a customer: the caller supplies who is asking.
"""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from orders.money import ZERO, Money, round_money
from orders.records import Address, Name, Quantity, Reason, Record, ReturnStatus, Text


class Write(Record):
    pass


class OrderWrite(Write):
    order: Name


class Units(Record):
    line: int
    quantity: Quantity = 1


class Swap(Units):
    new_sku: Name


class CancelOrder(OrderWrite):
    pass


class IssueRefund(OrderWrite):
    items: list[Units]
    reason: Reason
    amount: Annotated[Money, Field(gt=0)] | None = None  # None: all that the items cost


class InitiateReturn(OrderWrite):
    items: list[Units] = Field(min_length=1)
    reason: Reason
    payment_method: Name | None = None  # None: back the way it was paid
    pickup: date | None = None  # None: the customer drops it off


class ExchangeItems(OrderWrite):
    items: list[Swap] = Field(min_length=1)
    reason: Reason
    payment_method: Name | None = None
    pickup: date | None = None


class ChangeShippingAddress(OrderWrite):
    address: Address


class ChangeOrderItems(OrderWrite):
    items: list[Swap] = Field(min_length=1)
    payment_method: Name | None = None


class ChangePaymentMethod(OrderWrite):
    payment_method: Name


class AddToCart(Write):
    sku: Name
    quantity: Quantity = 1


class RemoveFromCart(Write):
    sku: Name


class UpdateCartQuantity(Write):
    sku: Name
    quantity: int = Field(ge=0, le=100_000)


class AddToWishlist(Write):
    sku: Name
    wanted: bool = True  # False takes it off again, for Undo


class ApplyCoupon(Write):
    code: Name


class PlaceOrder(Write):
    payment_method: Name
    address: Address


class UpdateAccount(Write):
    name: Name | None = None
    phone: Annotated[Text, StringConstraints(pattern=r"^\+?[0-9 ().-]{6,25}$")] | None = None
    address: Address | None = None


class Terms(Record):
    """The policy values that business rules need."""

    return_window_days: int
    waive_window: bool = False
    allow_flagged: bool = False


class Item(Record):
    """Units that a write touches, and what they are worth to this customer."""

    sku: str
    label: str
    quantity: int = Field(ge=0)
    value: Money
    line: int | None = None
    new_sku: str = ""
    new_label: str = ""
    new_price: Money = ZERO  # a unit, before discount and tax
    new_value: Money = ZERO

    def __str__(self) -> str:
        units = f"{self.quantity} × {self.label}"
        return f"{units} → {self.new_label}" if self.new_sku else units


class Movement(Record):
    """One movement of money. A refund also names the payment that it is drawn from."""

    amount: Money
    label: str
    method: str | None
    payment: int | None = None
    by_staff: bool = False


class Totals(Record):
    goods: Money
    discount: Money
    tax: Money
    shipping: Money

    @property
    def total(self) -> Decimal:
        return self.goods - self.discount + self.tax + self.shipping


class Conversion(Record):
    currency: str  # the shop's, which the policy's limits are in
    rate: Decimal = Field(gt=0)  # what one unit of the quote's currency was worth in it


class Earlier(Record):
    """What had happened to the order when it was quoted. The limits go by it."""

    refunded: Money = ZERO
    for_no_item: Money = ZERO  # of that, what may have been for any of its items
    claimed: int | None = None  # units of the quote's lines that were refunded or sent back
    returns: dict[str, ReturnStatus] = {}
    # These two are set on a cancellation.
    held: Money = ZERO  # authorised and not charged, which it releases
    provided: Money = ZERO  # the worth of what needed no shipping and was handed over


class Quote(Record):
    """Exactly what a write would do. The customer's card is drawn from it."""

    currency: str
    order: str = ""
    items: list[Item] = []
    refunds: list[Movement] = []
    charges: list[Movement] = []
    when: Literal["now", "on_receipt"] = "now"
    by_staff: bool = False  # the order belongs to another system: this can only be requested
    totals: Totals | None = None
    address: Address | None = None
    previous_address: Address | None = None  # so that a waiting change cannot undo a newer one
    arrived_on: date | None = None  # when the return window began, if it applies
    before: int = 0  # units that were in the cart or on the wishlist, for Undo
    compensated: Money = ZERO  # for faults on this order so far, also outside Counterhand
    earlier: Earlier = Earlier()
    conversion: Conversion | None = None  # if they paid in another currency than the shop's

    @property
    def refunded(self) -> Decimal:
        return sum((refund.amount for refund in self.refunds), ZERO)

    @property
    def charged(self) -> Decimal:
        return sum((charge.amount for charge in self.charges), ZERO)

    @property
    def amount(self) -> Decimal:
        """The money at stake, which the policy's limits apply to."""
        return max(self.refunded, self.charged)

    @property
    def needs_staff(self) -> bool:
        """Whether performing it leaves a person something to do, or to pay."""
        return self.by_staff or (self.when == "now" and any(r.by_staff for r in self.refunds))

    @property
    def shop_currency(self) -> str:
        return self.conversion.currency if self.conversion else self.currency

    def in_shop_currency(self, amount: Decimal) -> Decimal:
        return (
            round_money(amount * self.conversion.rate, self.shop_currency)
            if self.conversion
            else amount
        )

    def was_overtaken(self, fresh: "Quote") -> bool:
        """Whether something since this quote may have been for the same units as it is."""
        then, now = self.earlier, fresh.earlier
        claimed_since = then.claimed is not None and (now.claimed or 0) > then.claimed
        return claimed_since or now.for_no_item > then.for_no_item

    def same_effect(self, other: "Quote") -> bool:
        labels = {"__all__": {"label"}}  # these follow the language of whoever is asking
        ignored: Any = {"refunds": labels, "charges": labels}
        ignored |= dict.fromkeys(["compensated", "earlier", "arrived_on"], True)
        return self.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)


class Receipt(Record):
    order: str = ""
    return_code: str = Field("", pattern=r"^[ -~]{0,40}$")  # it becomes a barcode
    by_staff: bool = False  # only requested: a person still has to do it, or pay it out
    pending: bool = False  # money is with the payment provider, and has not finished moving
