"""What Shopify answers. Every field that was asked for must be there, even if only as null."""

from decimal import Decimal
from typing import Annotated, Generic, TypeVar

from pydantic import AliasPath, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from orders.money import Money
from orders.records import Moment

N = TypeVar("N")

Count = Annotated[int, Field(ge=0, le=100_000)]


def gid(kind: str, id: object) -> str:
    return f"gid://shopify/{kind}/{id}"


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class Node(Shape):
    id: str = Field(pattern=r"^gid://shopify/\w+/[\w-]+$")

    @property
    def short_id(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def age(self) -> tuple[int, str]:
        """Sorts ids as numbers, which Shopify hands out in order."""
        return len(self.id), self.id


class Page(Shape, Generic[N]):
    nodes: list[N]
    more: bool = Field(validation_alias=AliasPath("pageInfo", "hasNextPage"))
    cursor: str | None = Field(validation_alias=AliasPath("pageInfo", "endCursor"))


class Amount(Shape):
    amount: Money = Field(validation_alias=AliasPath("presentmentMoney", "amount"))


class Total(Amount):
    in_shop_currency: Decimal = Field(ge=0, validation_alias=AliasPath("shopMoney", "amount"))


class Address(Shape):
    first_name: str | None
    last_name: str | None
    company: str | None
    phone: str | None
    address1: str | None
    address2: str | None
    city: str | None
    province: str | None
    province_code: str | None
    zip: str | None
    country: str | None = Field(alias="countryCodeV2")


class Email(Shape):
    email_address: str


class Phone(Shape):
    phone_number: str


class Customer(Node):
    display_name: str
    tags: list[str]
    default_email_address: Email | None
    default_phone_number: Phone | None
    default_address: Address | None


class Option(Shape):
    name: str
    value: str


class SoldVariant(Node):
    selected_options: list[Option]


class Variant(SoldVariant):
    sku: str | None
    price: Money
    available_for_sale: bool
    inventory_quantity: int | None


class SoldProduct(Shape):
    handle: str
    tags: list[str]


class Product(Node, SoldProduct):
    title: str
    description: str
    product_type: str
    online_store_url: str | None
    image: str = Field("", validation_alias=AliasPath("featuredMedia", "preview", "image", "url"))
    status: str
    published_at: Moment | None
    is_gift_card: bool
    variants: Page[Variant]


class Allocation(Shape):
    allocated_amount_set: Amount


class TaxLine(Shape):
    price_set: Amount


class LineItem(Node):
    title: str
    sku: str | None
    variant_title: str | None
    quantity: Count
    refundable_quantity: Count
    unfulfilled_quantity: Count
    requires_shipping: bool
    is_gift_card: bool
    original_unit_price_set: Amount
    discount_allocations: list[Allocation]
    tax_lines: list[TaxLine]
    product: SoldProduct | None
    variant: SoldVariant | None


class Tracking(Shape):
    company: str | None
    number: str | None


class Packed(Node):
    quantity: Count | None
    line_item: Node


class Fulfillment(Shape):
    status: str
    display_status: str | None
    created_at: Moment
    updated_at: Moment
    estimated_delivery_at: Moment | None
    delivered_at: Moment | None
    tracking_info: list[Tracking]
    fulfillment_line_items: Page[Packed]


class Card(Shape):
    """Empty for a payment that is not by card."""

    company: str | None = None
    number: str | None = None


class Transaction(Node):
    kind: str
    status: str
    gateway: str | None
    formatted_gateway: str | None
    manual_payment_gateway: bool
    created_at: Moment
    amount_set: Amount
    parent_transaction: Node | None
    payment_details: Card | None

    @property
    def is_payment(self) -> bool:
        return self.kind in ("SALE", "CAPTURE") and self.status == "SUCCESS"

    @property
    def is_refund(self) -> bool:
        """One whose fate is unknown counts, so that its money is not promised twice."""
        return self.kind == "REFUND" and self.status not in ("FAILURE", "ERROR")


class Refund(Shape):
    for_return: Node | None = Field(alias="return")
    items: list[object] = Field(validation_alias=AliasPath("refundLineItems", "nodes"))
    transactions: Page[Node]


class Returned(Shape):
    quantity: Count
    refunded_quantity: Count
    fulfillment_line_item: Node | None = None  # absent if nobody knows which item it was


class Return(Shape):
    name: str
    status: str
    return_line_items: Page[Returned]


class Dispute(Shape):
    status: str


class OrderName(Node):
    name: str
    number: int
    confirmation_number: str | None  # what the checkout's last page shows

    @property
    def aliases(self) -> list[str]:
        return list(filter(None, [self.confirmation_number, str(self.number)]))


class Order(OrderName):
    customer: Node | None
    processed_at: Moment
    cancelled_at: Moment | None
    display_fulfillment_status: str
    display_financial_status: str | None
    currency_code: str
    presentment_currency_code: str
    taxes_included: bool
    discount_codes: list[str]
    total_price_set: Total
    total_shipping_price_set: Amount
    current_total_price_set: Amount
    shipping_address: Address | None
    advice: str = Field(validation_alias=AliasPath("risk", "recommendation"))
    disputes: list[Dispute]
    line_items: Page[LineItem]
    fulfillments: list[Fulfillment]
    transactions: list[Transaction]
    refunds: list[Refund]
    returns: Page[Return]

    @property
    def is_cut_short(self) -> bool:
        return (
            self.line_items.more
            or self.returns.more
            or any(each.fulfillment_line_items.more for each in self.fulfillments)
            or any(each.transactions.more for each in self.refunds)
            or any(each.return_line_items.more for each in self.returns.nodes)
        )


class OfOrder(Shape, Generic[N]):
    order: N | None


class OfCustomer(Shape, Generic[N]):
    customer: N | None


class Problem(Shape):
    code: str | None = None  # some mutations have none
    message: str


class Payload(Shape):
    made: Node | None
    problems: list[Problem]


class Mutated(Shape):
    result: Payload | None
