"""The `Store` that is a live Shopify shop. docs/shopify.md is its guide."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from decimal import Decimal

from django.conf import settings
from django.utils.translation import gettext as _

from audit.monitoring.checks import Finding
from orders.deadlines import within
from orders.errors import unsupported
from orders.faults import partial_data
from orders.order_list import Listing
from orders.order_numbers import OrderName
from orders.port import Snippet
from orders.records import Cart, Coupon, Customer, Order, Product
from orders.stores.builtin.search import may_name_product
from orders.stores.shopify import catalogue, checks, outcomes, products, purchases
from orders.stores.shopify.mutations import perform_write
from orders.stores.shopify.plans import plan_write
from orders.stores.shopify.signin import write_snippet
from orders.writes import Quote, Receipt, Terms, Write

# What cannot be done from here, and the storefront's page for it if there is one.
UNSUPPORTED = {
    "get_cart": "/cart",
    "add_to_cart": "/collections/all",
    "remove_from_cart": "/cart",
    "update_cart_quantity": "/cart",
    "apply_coupon": "/cart",
    "place_order": "/cart",
    "update_account": "/account",
    "change_payment_method": "/account",
    "add_to_wishlist": "",
    "change_order_items": "",
    "exchange_items": "",
    "pickup": "",
}


class ShopifyStore:
    def supports(self, tool: str) -> bool:
        return tool not in UNSUPPORTED

    def page_for(self, tool: str) -> str:
        """Shopify sends a visitor on to the shop's primary domain."""
        path = UNSUPPORTED.get(tool)
        return f"https://{settings.SHOPIFY_SHOP}{path}" if path else ""

    def deadline(self, seconds: float) -> AbstractContextManager[None]:
        return within(seconds)

    def get_customer(self, customer: str) -> Customer:
        return purchases.get_customer(customer)

    def find_customer(self, email: str) -> Customer | None:
        return purchases.find_customer(email)

    def list_orders(self, customer: str, limit: int) -> Listing:
        orders, partial = purchases.list_orders(customer, limit)
        if partial:
            raise partial_data("list_orders", orders)
        return orders

    def list_order_numbers(self, customer: str) -> list[OrderName]:
        return purchases.list_names(customer)

    def get_order(self, customer: str, number: str) -> Order:
        purchase = purchases.get_purchase(customer, number)
        if purchase.partial:
            raise partial_data("get_order", purchase.order)
        return purchase.order

    def get_product(self, product: str) -> Product:
        return products.get_product(product)

    def products_with(self, skus: Iterable[str]) -> list[Product]:
        return catalogue.products_with(skus)

    def search_products(self, query: str, max_price: Decimal | None, limit: int) -> list[Product]:
        return catalogue.search_products(query, max_price, limit)

    def may_name_product(self, text: str) -> bool:
        return may_name_product(text)

    def get_cart(self, customer: str) -> Cart:
        raise unsupported(self.page_for("get_cart"))

    def find_coupon(self, customer: str, code: str) -> Coupon | None:
        raise unsupported(self.page_for("apply_coupon"))

    def quote(self, customer: str, write: Write, terms: Terms) -> Quote:
        plan = plan_write(self, customer, write, terms)
        if plan.purchase.partial:
            raise partial_data("the quote", plan.quote)
        return plan.quote

    def perform(self, customer: str, write: Write, terms: Terms, quote: Quote, key: str) -> Receipt:
        return perform_write(self, customer, write, terms, quote, key)

    def find_receipt(self, key: str) -> Receipt | None:
        return outcomes.find_receipt(key)

    def diagnose(self) -> Iterator[Finding]:
        return checks.diagnose()

    def snippet(self, script_url: str) -> Snippet:
        where = _("Paste this at the end of the body in your theme’s layout/theme.liquid.")
        return Snippet(write_snippet(script_url), where)
