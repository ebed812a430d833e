"""The store file's format, as docs/importing.md describes it."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from babel.numbers import is_currency
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from audit.database.storable import LATEST, require_plausible
from orders import records
from orders.countries import require_country
from orders.errors import BadAmount
from orders.money import ZERO, Money, amounts_in, is_payable, too_fine
from orders.records import Address, Name, OrderStatus, Provider, Quantity, Record, Review, Text
from orders.rules.consistency import find_contradiction


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _known_currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError(f"{code!r} is not an ISO 4217 currency code")
    return code.upper()


Zoned = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
Moment = Annotated[Zoned, AfterValidator(require_plausible)]
# Shops write the year 9999 for "never".
Expiry = Annotated[
    Zoned, AfterValidator(lambda at: None if at >= LATEST else require_plausible(at))
]
Prose = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Email = Annotated[Text, StringConstraints(pattern=r"^([^@\s]+@[^@\s]+)?$")]
Currency = Annotated[Text, AfterValidator(_known_currency)]
WebAddress = Annotated[str, AfterValidator(records.require_web_address)]
ProviderName = Annotated[Provider, BeforeValidator(_lower)]


class Entry(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def treat_null_as_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data

    def require_payable(self, name: str, currency: str) -> None:
        """Refuse an amount that is finer than the currency's smallest coin."""
        for path, amount in amounts_in(self):
            if path != "tax_percent" and not is_payable(amount, currency):
                raise BadAmount(f"{name}, {path}: {amount} {too_fine(currency)}.")


class AddressEntry(Entry, Address):
    pass


class VariantEntry(Entry):
    sku: Name
    price: Money
    stock: int | None = Field(None, ge=0, lt=2**31)
    options: dict[Text, Text] = {}


class ProductEntry(Entry):
    id: Name
    title: Name
    description: Prose = ""
    category: Text = ""
    returnable: bool = True
    specs: dict[Text, Prose] = {}
    reviews: list[Review] = []
    variants: list[VariantEntry] = Field(min_length=1)
    image: WebAddress = ""
    url: WebAddress = ""


class MethodEntry(Entry):
    id: Name
    provider: ProviderName
    label: Name
    balance: Money | None = None
    # How much that balance counts of all that was ever spent and credited in Counterhand.
    spent_here: Money | None = None
    credited_here: Money | None = None
    stripe_customer: Text = ""

    @model_validator(mode="after")
    def only_gift_cards_have_a_balance(self) -> Self:
        if (self.provider is Provider.GIFT_CARD) != (self.balance is not None):
            raise ValueError("a gift card needs a balance, and no other method has one")
        return self


class CustomerEntry(Entry):
    id: Name
    email: Email = ""
    name: Text = ""
    phone: Text = ""
    tier: Text = "standard"
    address: AddressEntry | None = None
    payment_methods: list[MethodEntry] = []


class LineEntry(Entry):
    sku: Name
    quantity: Quantity
    unit_price: Money
    discount: Money = Field(ZERO, exclude_if=lambda discount: not discount)
    tax: Money | None = Field(None, exclude_if=lambda tax: tax is None)
    requires_shipping: bool = Field(True, exclude_if=bool)


class PaymentEntry(Entry):
    provider: ProviderName = Provider.MANUAL
    reference: Text = ""
    method: Text = ""
    amount: Money


class Tracked(Entry):
    carrier: Text = ""
    tracking: Text = ""
    shipped_at: Moment | None = None
    promised_at: Moment | None = None
    delivered_at: Moment | None = None


class ParcelEntry(Tracked):
    skus: list[Name] = []
    replacement: bool = False  # for an exchange made here, so an import passes over it


def _own(order: dict[str, Any], part: str) -> Decimal:
    """An order that gives no total discount or tax has just that of its lines."""
    return sum((getattr(line, part) or ZERO for line in order.get("lines", ())), ZERO)


class OrderEntry(Tracked):
    number: Name
    customer: Text = ""
    email: Email = ""
    status: Annotated[OrderStatus, BeforeValidator(_lower)]
    flagged: bool = False
    as_of: Moment | None = None
    placed_at: Moment
    address: AddressEntry | None = None
    lines: list[LineEntry] = Field(min_length=1)
    parcels: list[ParcelEntry] = []
    shipping: Money = ZERO
    tax: Money = Field(default_factory=lambda entry: _own(entry, "tax"))
    discount: Money = Field(default_factory=lambda entry: _own(entry, "discount"))
    payments: list[PaymentEntry] = []
    refunded: Money = ZERO
    # How much of that Counterhand refunded.
    refunded_here: Money | None = Field(None, exclude_if=lambda amount: not amount)

    @model_validator(mode="after")
    def has_an_owner(self) -> Self:
        if not self.customer and not self.email and not self.as_of:
            raise ValueError("an order needs a customer, or the email of a guest")
        return self

    def contradiction(self) -> str | None:
        """The rule that it breaks. For speed, one line and one payment stand for them all."""
        if any(line.discount > line.unit_price * line.quantity for line in self.lines):
            return "discount_above_price"
        goods = sum(line.unit_price * line.quantity for line in self.lines)
        line: dict[str, Any] = {"id": 1, "unit_price": goods, "quantity": 1, "claimed": 0}
        line |= {part: _own({"lines": self.lines}, part) for part in ("discount", "tax")}
        payment: dict[str, Any] = {"id": 1, "amount": sum(each.amount for each in self.payments)}
        refund: dict[str, Any] = {"payment": 1, "amount": self.refunded, "at": None}
        fields: dict[str, Any] = dict(self) | {
            "lines": [records.Line.model_construct(**line)],
            "payments": [records.Payment.model_construct(**payment)],
            "refunds": [records.Refund.model_construct(**refund)],
        }
        return find_contradiction(records.Order.model_construct(**fields))


class ExportedOrder(OrderEntry):
    """With what an export knows, and a store file has no field for."""

    currency: Currency | None = None
    buyer: Text = ""
    titles: list[Name]  # one for each line


class CouponEntry(Entry):
    code: Name
    percent: int = Field(0, ge=0, le=100)
    amount: Money = ZERO
    minimum: Money = ZERO
    expires_at: Expiry | None = None


class CheckoutEntry(Entry):
    shipping: Money = ZERO
    free_shipping_from: Money | None = None
    tax_percent: Decimal = Field(ZERO, ge=0, lt=100, decimal_places=3)
    return_address: Prose = ""


class ArticleEntry(Entry):
    slug: Name
    title: Name
    body: Prose


class StoreFile(Entry):
    currency: Currency | None = None
    countries: list[Annotated[Name, AfterValidator(require_country)]] | None = None
    checkout: CheckoutEntry | None = None
    products: list[ProductEntry] = []
    customers: list[CustomerEntry] = []
    orders: list[OrderEntry] = []
    coupons: list[CouponEntry] = []
    articles: list[ArticleEntry] = []

    @property
    def beyond_customers(self) -> bool:
        return bool(self.products or self.currency or self.checkout) or self.countries is not None
