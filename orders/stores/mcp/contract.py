"""The tools that a shop's MCP server offers. The client and the reference server derive from this."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, Field, StringConstraints
from pydantic.alias_generators import to_snake

from orders import writes
from orders.errors import Category
from orders.money import Money
from orders.records import Cart, Coupon, Customer, Name, Order, Product, Record
from orders.writes import Quote, Receipt, Terms, Write

R = TypeVar("R")
W = TypeVar("W", bound=Write)

ORDERS, BILLING, CRM = "orders", "billing", "crm"
LONGEST_WINDOW = 3650  # days

Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:-]{1,64}$")]
Limit = Annotated[int, Field(ge=1, le=1000)]


class ForCustomer(Record):
    customer: Name


class ByEmail(Record):
    email: str = Field(max_length=320)


class RecentOrders(ForCustomer):
    limit: Limit


class ByNumber(ForCustomer):
    number: Name


class ByCode(ForCustomer):
    code: Name


class ByProduct(Record):
    product: Name


class BySkus(Record):
    skus: list[Name] = Field(max_length=1000)


class Search(Record):
    query: str = Field(max_length=4000)
    max_price: Money | None = None
    limit: Limit


class ByKey(Record):
    key: Key


def _plausible(terms: Terms) -> Terms:
    if not 0 <= terms.return_window_days <= LONGEST_WINDOW:
        raise ValueError(f"the return window is 0 to {LONGEST_WINDOW} days")
    return terms


class QuotedWrite(ForCustomer, Generic[W]):
    write: W
    terms: Annotated[Terms, AfterValidator(_plausible)]
    quote: Quote
    key: Key


class Answer(Record, Generic[R]):
    result: R
    complete: bool = Field(
        False, description="Everything was searched. Needed when nothing is found."
    )
    partial: bool = Field(False, description="Some of the data could not be read.")


class Outcome(Answer[R], Generic[R]):
    """Every field of a receipt is optional, so without its key `{}` would pass for "done"."""

    key: Key | None = Field(None, description="The key that the receipt is for.")


class Error(Record):
    code: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")
    category: Category
    message: str = ""
    retryable: bool = False
    details: dict[str, Any] = {}


class Failure(Record):
    error: Error


@dataclass(frozen=True)
class Operation(Generic[R]):
    """A read has the name, and its arguments the names, that the `Store` port gives them."""

    name: str
    area: str
    arguments: type[Record]
    answer: type[Answer[R]]
    about: str
    needs: tuple["Operation[Any]", ...] = ()  # the reads that quoting a write takes


GET_CUSTOMER = Operation("get_customer", CRM, ForCustomer, Answer[Customer], "One customer.")
FIND_CUSTOMER = Operation(
    "find_customer", CRM, ByEmail, Answer[Customer | None], "The customer with an e-mail address."
)
LIST_ORDERS = Operation(
    "list_orders", ORDERS, RecentOrders, Answer[list[Order]], "A customer's orders, newest first."
)
GET_ORDER = Operation("get_order", ORDERS, ByNumber, Answer[Order], "One of a customer's orders.")
GET_PRODUCT = Operation("get_product", ORDERS, ByProduct, Answer[Product], "One product.")
PRODUCTS_WITH = Operation(
    "products_with", ORDERS, BySkus, Answer[list[Product]], "The products that have these SKUs."
)
SEARCH_PRODUCTS = Operation(
    "search_products", ORDERS, Search, Answer[list[Product]], "Products, best match first."
)
GET_CART = Operation("get_cart", ORDERS, ForCustomer, Answer[Cart], "A cart and its wishlist.")
FIND_COUPON = Operation(
    "find_coupon", ORDERS, ByCode, Answer[Coupon | None], "The coupon with a code."
)
# It has no area: every server that performs writes answers for its own.
FIND_RECEIPT = Operation(
    "find_receipt", "", ByKey, Outcome[Receipt | None], "The receipt of the write with a key."
)
READS: list[Operation[Any]] = [
    GET_CUSTOMER,
    FIND_CUSTOMER,
    LIST_ORDERS,
    GET_ORDER,
    GET_PRODUCT,
    PRODUCTS_WITH,
    SEARCH_PRODUCTS,
    GET_CART,
    FIND_COUPON,
    FIND_RECEIPT,
]


def _write(kind: type[Write], area: str, *needs: Operation[Any]) -> Operation[Receipt]:
    arguments = QuotedWrite[kind]  # type: ignore[valid-type]
    about = "Does exactly what was quoted or nothing, and at most once for a key."
    return Operation(to_snake(kind.__name__), area, arguments, Outcome[Receipt], about, needs)


WRITES = [
    _write(writes.AddToCart, ORDERS, GET_CART, PRODUCTS_WITH),
    _write(writes.RemoveFromCart, ORDERS, GET_CART, PRODUCTS_WITH),
    _write(writes.UpdateCartQuantity, ORDERS, GET_CART, PRODUCTS_WITH),
    _write(writes.AddToWishlist, ORDERS, GET_CART, PRODUCTS_WITH),
    _write(writes.ApplyCoupon, ORDERS, GET_CART, FIND_COUPON),
    _write(writes.PlaceOrder, ORDERS, GET_CART, GET_CUSTOMER),
    _write(writes.CancelOrder, ORDERS, GET_ORDER),
    _write(writes.ChangeShippingAddress, ORDERS, GET_ORDER),
    _write(writes.ChangeOrderItems, ORDERS, GET_ORDER, GET_CUSTOMER, PRODUCTS_WITH),
    _write(writes.InitiateReturn, ORDERS, GET_ORDER, GET_CUSTOMER),
    _write(writes.ExchangeItems, ORDERS, GET_ORDER, GET_CUSTOMER, PRODUCTS_WITH),
    _write(writes.IssueRefund, BILLING, GET_ORDER),
    _write(writes.ChangePaymentMethod, BILLING, GET_ORDER, GET_CUSTOMER),
    _write(writes.UpdateAccount, CRM, GET_CART),
]
OPERATIONS: dict[str, Operation[Any]] = {each.name: each for each in [*READS, *WRITES]}


def operation_for(write: Write) -> Operation[Receipt]:
    return OPERATIONS[to_snake(type(write).__name__)]
