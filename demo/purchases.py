"""The customer's cart and orders. They go through the store, so the chat sees the same ones."""

from dataclasses import dataclass
from decimal import Decimal
from uuid import uuid4

from django_stubs_ext import StrOrPromise

from audit.trail.events import Actor, record
from demo.catalogue import Picture, picture_of
from orders.labels import status_in_words
from orders.money import ZERO, write_money
from orders.order_list import sound_orders
from orders.port import get_store
from orders.records import Cart, CartLine, Line, Order
from orders.rules.shopping import add_up
from orders.writes import AddToCart, Terms, Totals, UpdateCartQuantity

NO_TERMS = Terms(return_window_days=0)  # no rule of the cart reads the policy


@dataclass(frozen=True)
class Row:
    line: CartLine | Line
    picture: Picture
    value: str


@dataclass(frozen=True)
class Bill:
    """Amounts as they are written. Those that are not worth a line are empty."""

    rows: list[Row]
    goods: str
    discount: str
    tax: str
    shipping: str
    total: str


@dataclass(frozen=True)
class Purchase:
    order: Order
    status: StrOrPromise
    bill: Bill
    refunded: str
    refund_pending: str


def change_cart(*, customer: str, write: AddToCart | UpdateCartQuantity) -> None:
    store = get_store()
    quote = store.quote(customer, write, NO_TERMS)
    key = f"storefront:{uuid4()}"
    record("storefront.cart_changed", actor=Actor.customer(customer), customer=customer, key=key)
    store.perform(customer, write, NO_TERMS, quote, key=key)


def bill_cart(cart: Cart) -> Bill:
    rows = [_row(line, line.price, cart.currency) for line in cart.lines]
    return _bill(rows, add_up(cart), cart.currency)


def list_purchases(customer: str) -> list[Purchase]:
    return [
        _purchase(order) for order in sound_orders(get_store().list_orders(customer, limit=100))
    ]


def _purchase(order: Order) -> Purchase:
    rows = [_row(line, line.unit_price, order.currency) for line in order.lines]
    pending = sum((refund.amount for refund in order.refunds if refund.pending), ZERO)
    return Purchase(
        order=order,
        status=status_in_words(order),
        bill=_bill(rows, order, order.currency),
        refunded=_if_any(order.refunded - pending, order.currency),
        refund_pending=_if_any(pending, order.currency),
    )


def _row(line: CartLine | Line, price: Decimal, currency: str) -> Row:
    return Row(line, picture_of(line), write_money(price * line.quantity, currency))


def _bill(rows: list[Row], sums: Totals | Order, currency: str) -> Bill:
    return Bill(
        rows=rows,
        goods=write_money(sums.goods, currency),
        discount=_if_any(sums.discount, currency),
        tax=_if_any(sums.tax, currency),
        shipping=_if_any(sums.shipping, currency),
        total=write_money(sums.total, currency),
    )


def _if_any(amount: Decimal, currency: str) -> str:
    return write_money(amount, currency) if amount else ""
