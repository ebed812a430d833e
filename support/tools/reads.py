"""Level 0: tools that look things up, and run at once."""

from typing import cast

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from orders.money import Money
from orders.order_list import Listing
from orders.order_numbers import OrderName
from orders.records import Cart, Customer, Name, Order, Product, Record
from orders.rules.consistency import require_sound
from support.knowledge.answers import find_answer, find_maybes
from support.knowledge.passages import Passage, find_passages
from support.tools.declaration import Scope, read_tool

PAGE = 20  # orders


class Nothing(Record):
    pass


class Question(Record):
    query: str = Field(min_length=1, max_length=4000)


class HelpQuestion(Question):
    # For the embedded reader, which quotes a passage unread. `about` adds these products' facts.
    best_only: SkipJsonSchema[bool] = False
    about: SkipJsonSchema[list[Name]] = Field([], max_length=6)
    maybes: SkipJsonSchema[bool] = False  # those that it can only offer


class Search(Question):
    max_price: Money | None = None
    in_stock: bool = True


class ProductId(Record):
    product: Name


class OrderNumber(Record):
    order: Name


class Recent(Record):
    limit: int = Field(PAGE, ge=1, le=50)


class ReturnPolicy(Record):
    window_days: int = Field(ge=0)


@read_tool(
    use="Find products by a few words, such as 'mechanical keyboard', optionally under a price.",
    avoid="Not for a product whose id is known, or for what the customer has already ordered.",
    needs_sign_in=False,
)
def search_products(scope: Scope, search: Search) -> list[Product]:
    """Price and stock are enforced here, variant by variant, whatever the store returned."""
    found = scope.store.search_products(search.query, search.max_price, limit=12)
    require_sound(found)  # now, or the filter could hide what is wrong with it
    fitting = (product.within(search.max_price, search.in_stock) for product in found)
    return [product for product in fitting if product.variants][:6]


@read_tool(
    use="Read one product's specifications, reviews, variants, prices and stock.",
    avoid="Not for finding products: it needs an id from a search or an order.",
    needs_sign_in=False,
)
def get_product_detail(scope: Scope, wanted: ProductId) -> Product:
    return scope.store.get_product(wanted.product)


@read_tool(
    use="Find the passages of the shop's help articles that answer a general question.",
    avoid="Not for one customer's order, or for the return window.",
    needs_sign_in=False,
)
def search_help(scope: Scope, question: HelpQuestion) -> list[Passage]:
    if question.maybes:
        return find_maybes(question.query)
    if not question.best_only:
        return find_passages(question.query)
    products = [scope.store.get_product(product) for product in question.about]
    require_sound(products)
    answer = find_answer(question.query, products)
    return [answer.passage] if answer else []


@read_tool(
    use="Read the return window from the live policy.",
    avoid="Not for deciding whether one item can be returned: the return itself checks that.",
    needs_sign_in=False,
)
def get_return_policy(scope: Scope, _: Nothing) -> ReturnPolicy:
    return ReturnPolicy(window_days=scope.policy.return_window_days)


@read_tool(
    use="List the customer's most recent orders, newest first.",
    avoid="Not when they have given an order number.",
)
def list_orders(scope: Scope, recent: Recent) -> Listing:
    return cast(Listing, scope.store.list_orders(scope.customer, recent.limit))


@read_tool(
    use="List the numbers of all the customer's orders, newest first, to find an older one.",
    avoid="Not for what is in an order, or when the recent orders have the one that is meant.",
)
def list_order_numbers(scope: Scope, _: Nothing) -> list[OrderName]:
    return scope.store.list_order_numbers(scope.customer)


@read_tool(
    use="Read one of the customer's orders: items, parcels, payments, refunds and returns.",
    avoid="Not for guessing numbers: list the orders instead.",
)
def get_order(scope: Scope, wanted: OrderNumber) -> Order:
    return scope.store.get_order(scope.customer, wanted.order)


@read_tool(
    use="Read the customer's cart, its coupon and their wishlist.",
    avoid="Not for orders that have been placed.",
)
def get_cart(scope: Scope, _: Nothing) -> Cart:
    return scope.store.get_cart(scope.customer)


@read_tool(
    use="Read the customer's name, phone, default address and saved payment methods.",
    avoid="Not for the address that one order is going to.",
)
def get_account(scope: Scope, _: Nothing) -> Customer:
    return scope.store.get_customer(scope.customer)
