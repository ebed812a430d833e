"""The `Store` port: all that the rest of the product may ask of a shop's systems."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import NamedTuple, Protocol

from django.conf import settings
from django.dispatch import Signal
from django.utils.module_loading import import_string

from audit.monitoring.checks import Finding
from orders.order_list import WithheldOrder
from orders.order_numbers import OrderName
from orders.records import Cart, Coupon, Customer, Order, Product
from orders.writes import Quote, Receipt, Terms, Write

# A store sends this when a refund that it had called paid fails: inside the transaction, with the
# write's `key` and its `order`.
refund_bounced = Signal()


class Snippet(NamedTuple):
    """Code that puts the chat on a storefront and signs its customers in."""

    code: str
    instruction: str  # where to paste it


class Store(Protocol):
    """Methods raise `Refusal`. Another person's order is refused exactly like a missing one."""

    def supports(self, tool: str) -> bool:
        """Also asked about "pickup", which is collecting a return from the customer's door."""

    def page_for(self, tool: str) -> str:
        """The shop's own page for what an unsupported tool would do, if it has one."""

    def deadline(self, seconds: float) -> AbstractContextManager[None]:
        """Calls inside the block give up after this long."""

    def get_customer(self, customer: str) -> Customer: ...

    def find_customer(self, email: str) -> Customer | None: ...

    def list_orders(self, customer: str, limit: int) -> Sequence[Order | WithheldOrder]:
        """Newest first. One that cannot be read is withheld."""

    def list_order_numbers(self, customer: str) -> list[OrderName]:
        """Of all their orders, newest first."""

    def get_order(self, customer: str, number: str) -> Order: ...

    def get_product(self, product: str) -> Product: ...

    def products_with(self, skus: Iterable[str]) -> list[Product]: ...

    def search_products(self, query: str, max_price: Decimal | None, limit: int) -> list[Product]:
        """Best match first."""

    def may_name_product(self, text: str) -> bool:
        """False only if no title has any of its words. It asks no other system."""

    def get_cart(self, customer: str) -> Cart: ...

    def find_coupon(self, customer: str, code: str) -> Coupon | None: ...

    def quote(self, customer: str, write: Write, terms: Terms) -> Quote:
        """What the write would do now. It changes nothing."""

    def perform(self, customer: str, write: Write, terms: Terms, quote: Quote, key: str) -> Receipt:
        """Does what was quoted or nothing, and at most once for a key."""

    def find_receipt(self, key: str) -> Receipt | None:
        """None means not found, which is not the same as failed."""

    def diagnose(self) -> Iterable[Finding]:
        """Check the store for `doctor`. It may call out, but changes nothing."""

    def snippet(self, script_url: str) -> Snippet | None:
        """The store's own way to load the widget. With None, a shop pastes a plain script tag."""


def get_store() -> Store:
    store: Store = import_string(settings.STORE)()
    return store
