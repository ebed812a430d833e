"""What a store tells us. Every implementation of the port answers with these records."""

from contextlib import suppress
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    StringConstraints,
    model_validator,
)

from audit.database.storable import EARLIEST, LATEST
from orders.money import ZERO, Money, smallest_coin, too_fine

Moment = Annotated[AwareDatetime, Field(ge=EARLIEST, lt=LATEST)]
Quantity = Annotated[int, Field(ge=1, le=100_000)]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00]*$")
]
Name = Annotated[Text, StringConstraints(min_length=1)]


def require_web_address(text: str) -> str:
    """Return an http or https address as a browser writes it. A blank stays blank."""
    with suppress(ValueError):
        return text.strip() and str(HttpUrl(text))
    raise ValueError("is not a web address that starts with http:// or https://")


def web_address_or_blank(text: object) -> str:
    with suppress(ValueError):
        return require_web_address(str(text))
    return ""


# A product with a bad picture or link is shown without it.
WebAddress = Annotated[str, BeforeValidator(web_address_or_blank)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class OrderStatus(StrEnum):
    PAID = "paid"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    CANCELLED = "cancelled"


class ParcelState(StrEnum):
    """The last news of a parcel."""

    SUBMITTED = "submitted"
    CONFIRMED = "confirmed"
    LABEL_PURCHASED = "label_purchased"
    LABEL_PRINTED = "label_printed"
    LABEL_VOIDED = "label_voided"
    CALLED_OFF = "called_off"
    WITH_CARRIER = "with_carrier"
    IN_TRANSIT = "in_transit"
    DELAYED = "delayed"
    OUT_FOR_DELIVERY = "out_for_delivery"
    ATTEMPTED = "attempted"
    READY_FOR_PICKUP = "ready_for_pickup"
    PICKED_UP = "picked_up"
    NOT_DELIVERED = "not_delivered"
    FAILED = "failed"


class PaymentState(StrEnum):
    """Why an order is not paid in full."""

    PENDING = "pending"
    AUTHORISED = "authorised"
    PART_PAID = "part_paid"
    VOIDED = "voided"
    EXPIRED = "expired"


class Provider(StrEnum):
    STRIPE = "stripe"
    GIFT_CARD = "gift_card"
    SHOPIFY = "shopify"
    MANUAL = "manual"
    TEST = "test"


class Reason(StrEnum):
    DAMAGED = "damaged"
    DEFECTIVE = "defective"
    WRONG_ITEM = "wrong_item"
    MISSING = "missing"
    POOR_FIT = "poor_fit"
    CHANGED_MIND = "changed_mind"
    OTHER = "other"


class RefundKind(StrEnum):
    COMPENSATION = "compensation"
    CANCELLATION = "cancellation"
    RETURN = "return"
    ADJUSTMENT = "adjustment"


class ReturnStatus(StrEnum):
    REQUESTED = "requested"
    RECEIVED = "received"
    CANCELLED = "cancelled"


class Address(Record):
    line1: Name
    line2: Text = ""
    city: Name
    region: Text = ""
    postcode: Text = ""
    country: Text = ""

    def __str__(self) -> str:
        area = f"{self.region} {self.postcode}".strip()
        return ", ".join(filter(None, [self.line1, self.line2, self.city, area, self.country]))


MEANINGLESS_ALONE = {"yes", "no", "none", "true", "false"}  # as the value of an option


class Goods(Record):
    """One variant of one product, under the name that a customer knows it by."""

    sku: str
    product: str
    title: str
    options: dict[str, str] = {}

    @property
    def option_labels(self) -> list[str]:
        return [
            f"{name}: {value}" if value.casefold() in MEANINGLESS_ALONE else value
            for name, value in self.options.items()
        ]

    @property
    def label(self) -> str:
        return f"{self.title} ({', '.join(self.option_labels)})" if self.options else self.title


class Variant(Goods):
    price: Money
    stock: int | None = Field(ge=0)  # None: the shop does not track it

    def covers(self, quantity: int) -> bool:
        return self.stock is None or self.stock >= quantity


class Review(Record):
    rating: int = Field(ge=1, le=5)
    text: str = ""


class Product(Record):
    id: str
    title: str
    description: str
    category: str
    returnable: bool
    currency: str
    specs: dict[str, str]
    reviews: list[Review]
    variants: list[Variant]
    image: WebAddress = ""
    url: WebAddress = ""

    def within(self, max_price: Decimal | None, in_stock: bool) -> "Product":
        """With only the variants that meet a customer's limits, which may be none."""
        fitting = [
            variant
            for variant in self.variants
            if (max_price is None or variant.price <= max_price)
            and (variant.covers(1) or not in_stock)
        ]
        return self.model_copy(update={"variants": fitting})


class PaymentMethod(Record):
    id: str
    provider: Provider
    label: str
    balance: Money | None = None
    automatic: bool = False  # the store can charge it by itself


class Customer(Record):
    id: str
    email: str
    name: str
    phone: str
    tier: str
    address: Address | None
    payment_methods: list[PaymentMethod]
    closed: bool = False


class Line(Goods):
    id: int
    quantity: Quantity
    unit_price: Money
    returnable: bool
    claimed: int = Field(ge=0)  # units that were refunded, or are in a return or an exchange
    inherited: Money | None = None  # on a replacement: what was paid for the whole line
    # The line's own parts of the order's discount and tax, for all of its units.
    discount: Money = ZERO
    tax: Money | None = None  # None: it shares the tax that is no other line's
    requires_shipping: bool = True  # False: a booking, a download, a gift card by e-mail
    provided_at: Moment | None = None  # when one that needs no shipping was handed over

    @property
    def price(self) -> Decimal:
        return self.unit_price * self.quantity

    @property
    def unclaimed(self) -> int:
        return self.quantity - self.claimed


class Parcel(Record):
    carrier: str
    tracking: str
    lines: list[int]  # empty: everything that is in no other parcel
    shipped_at: Moment | None
    promised_at: Moment | None
    delivered_at: Moment | None
    followed: bool = True  # False: no carrier reports on it, so its delivery will never be known
    state: ParcelState | None = None
    reported_at: Moment | None = None  # when its state last changed


class Payment(Record):
    id: int
    provider: Provider
    method: str | None
    label: str
    amount: Money
    automatic: bool = False  # the store can refund it by itself


class Refund(Record):
    payment: int
    amount: Money
    kind: RefundKind
    to: str
    pending: bool
    at: Moment | None
    for_no_item: bool = False  # a compensation that is known to have named none


class Return(Record):
    code: str
    status: ReturnStatus
    exchange: bool
    items: list[str]


class Order(Record):
    number: str
    aliases: list[str] = []  # other numbers that the customer was shown for it
    customer: str
    status: OrderStatus
    currency: str
    flagged: bool = False
    as_of: Moment | None = None  # set on a copy of another system's order
    placed_at: Moment
    shipped_at: Moment | None
    delivered_at: Moment | None
    promised_at: Moment | None
    address: Address | None
    lines: list[Line]
    parcels: list[Parcel]
    shipping: Money
    tax: Money
    discount: Money
    coupon: str = ""
    payments: list[Payment]
    refunds: list[Refund]
    returns: list[Return]
    payment_state: PaymentState | None = None
    held: Money = ZERO  # authorised, and not charged yet

    @model_validator(mode="after")
    def amounts_fit_the_currency(self) -> Self:
        # Cents pass in any currency, because books that are already kept may have them in yen.
        finest = min(smallest_coin(self.currency), Decimal("0.01"))
        if any(amount % finest for amount in (self.total, self.paid, self.refunded)):
            raise ValueError(f"an amount {too_fine(self.currency)}")
        return self

    @property
    def goods(self) -> Decimal:
        return sum((line.price for line in self.lines if line.inherited is None), ZERO)

    @property
    def total(self) -> Decimal:
        return self.goods - self.discount + self.tax + self.shipping

    @property
    def paid(self) -> Decimal:
        return sum((payment.amount for payment in self.payments), ZERO)

    @property
    def refunded(self) -> Decimal:
        """Return the refunded total.

        Pending refunds count, so that their money cannot be promised twice.
        """
        return sum((refund.amount for refund in self.refunds), ZERO)

    @property
    def compensated(self) -> Decimal:
        return sum((r.amount for r in self.refunds if r.kind is RefundKind.COMPENSATION), ZERO)

    @property
    def requires_shipping(self) -> bool:
        return any(line.requires_shipping for line in self.lines)

    @property
    def is_refunded_in_full(self) -> bool:
        return sum(r.amount for r in self.refunds if not r.pending) >= self.paid > 0

    @property
    def is_emptied(self) -> bool:
        """Whether all its goods were taken off before shipping, though nobody cancelled it."""
        goods = [line for line in self.lines if line.requires_shipping] or self.lines
        if self.status is not OrderStatus.PAID or any(line.unclaimed for line in goods):
            return False
        # A request that waits for staff claims its units too.
        requested = any(r.pending and r.kind is RefundKind.CANCELLATION for r in self.refunds)
        return self.is_refunded_in_full or not (requested or self.as_of)

    def left_on(self, payment: Payment) -> Decimal:
        return payment.amount - sum(r.amount for r in self.refunds if r.payment == payment.id)

    def parcel_of(self, line: Line) -> Parcel | None:
        named = [parcel for parcel in self.parcels if line.id in parcel.lines]
        return next(iter(named or [parcel for parcel in self.parcels if not parcel.lines]), None)

    def promise_for(self, journey: "Order | Parcel") -> Moment | None:
        """The order's own date covers what was ordered, and no replacement that was sent later."""
        lines = self.lines_in(journey) if isinstance(journey, Parcel) else []
        replaces = any(line.inherited is not None for line in lines)
        return journey.promised_at or (None if replaces else self.promised_at)

    def lines_in(self, parcel: Parcel | None) -> list[Line]:
        """With None, the lines that still need a parcel. One that needs no shipping is in neither."""
        return [ln for ln in self.lines if ln.requires_shipping and self.parcel_of(ln) is parcel]


class Coupon(Record):
    code: str
    percent: int = Field(ge=0, le=100)
    amount: Money
    minimum: Money
    expires_at: AwareDatetime | None
    used: bool  # by this customer


class CartLine(Variant):
    quantity: Quantity


class Cart(Record):
    currency: str
    lines: list[CartLine]
    wishlist: list[Variant]
    coupon: Coupon | None
    shipping: Money
    free_shipping_from: Money | None
    tax_percent: Decimal = Field(ge=0, le=100)

    @property
    def goods(self) -> Decimal:
        return sum((line.price * line.quantity for line in self.lines), ZERO)
