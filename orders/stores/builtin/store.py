"""The default `Store`: the shop's data in Counterhand's own database."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _

from audit.monitoring.checks import Finding, Verdict
from orders import models
from orders.conflicts.reports import require_answered
from orders.deadlines import within
from orders.errors import Category, Refusal, order_not_found, quote_changed
from orders.order_list import Listing
from orders.order_numbers import OrderName
from orders.payments.charges import authorised
from orders.payments.transfers import require_collected, send_transfers
from orders.quotes import quote_write
from orders.records import Cart, Coupon, Customer, Order, Product
from orders.stores.builtin import ledger, records
from orders.stores.builtin.search import may_name_product, rank_products
from orders.stores.builtin.writes import apply_write
from orders.writes import Quote, Receipt, Terms, Write

# These happen in the storefront's own cart and account, which an export gives no way to reach.
STOREFRONT_TOOLS = {
    *("get_cart", "add_to_cart", "remove_from_cart", "update_cart_quantity", "add_to_wishlist"),
    *("apply_coupon", "place_order", "update_account"),
}


def lock_customer(customer: str) -> models.Customer:
    """Lock a customer, which covers their orders, cart and gift cards. Stock is locked after it."""
    return models.Customer.objects.select_for_update(no_key=True).get(pk=customer)


def lock_order(order: models.Order) -> None:
    """Lock an order's customer, and then read the order afresh."""
    lock_customer(order.customer_id)
    order.refresh_from_db()


def _holds_only_exports() -> bool:
    own_products = models.Product.objects.filter(as_of=None)
    own_customers = models.Customer.objects.filter(guest=False, erased=False, as_of=None)
    return not (own_products.exists() or own_customers.exists())


class BuiltinStore:
    def supports(self, tool: str) -> bool:
        return tool not in STOREFRONT_TOOLS or not _holds_only_exports()

    def snippet(self, script_url: str) -> None:
        return None

    def page_for(self, tool: str) -> str:
        return ""

    def diagnose(self) -> Iterator[Finding]:
        if products := models.Product.objects.count():
            orders = models.Order.objects.count()
            yield Finding(Verdict.OK, f"Built in. Products: {products}. Orders: {orders}.")
        else:
            yield Finding(
                Verdict.NOTE, "It has no products.", "Run `counterhand import_data FILE`."
            )

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        give_up_at = time.monotonic() + seconds

        def unless_late(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
            if time.monotonic() > give_up_at and "SAVEPOINT" not in sql:
                raise OperationalError(f"no answer within {seconds} s")
            return execute(sql, *rest)

        try:
            with within(seconds), connection.execute_wrapper(unless_late):  # `within` binds Stripe
                yield
        except OperationalError as error:
            raise Refusal("STORE_UNAVAILABLE", str(error), Category.TRANSIENT) from error

    def get_customer(self, customer: str) -> Customer:
        return records.read_customer(self._customer(customer))

    def find_customer(self, email: str) -> Customer | None:
        row = models.Customer.with_email(email)
        return records.read_customer(row) if row else None

    def list_orders(self, customer: str, limit: int) -> Listing:
        return records.list_orders(customer, limit)

    def list_order_numbers(self, customer: str) -> list[OrderName]:
        rows = models.Order.objects.filter(customer=customer).order_by(*records.NEWEST_FIRST)
        return [OrderName(number=number) for number in rows.values_list("number", flat=True)]

    def get_order(self, customer: str, number: str) -> Order:
        bare = number.lstrip("#")
        spellings = {number, bare, bare.upper(), f"#{bare}", f"#{bare.upper()}"}
        if found := records.find_orders(customer=customer, number__in=spellings):
            return min(found, key=lambda order: order.number != number)
        raise order_not_found(number)

    def get_product(self, product: str) -> Product:
        if found := records.find_products([product]):
            return found[0]
        raise Refusal("PRODUCT_NOT_FOUND", _("I can't find that product."))

    def products_with(self, skus: Iterable[str]) -> list[Product]:
        owners = models.Variant.objects.filter(sku__in=list(skus)).values("product")
        return records.read_products(models.Product.objects.filter(pk__in=owners))

    def search_products(self, query: str, max_price: Decimal | None, limit: int) -> list[Product]:
        ranked = rank_products(query, max_price, limit)
        products = records.find_products(ranked)
        return sorted(products, key=lambda product: ranked.index(product.id))

    def may_name_product(self, text: str) -> bool:
        return may_name_product(text)

    def get_cart(self, customer: str) -> Cart:
        return records.read_cart(self._customer(customer))

    def find_coupon(self, customer: str, code: str) -> Coupon | None:
        row = models.Coupon.objects.filter(code__iexact=code).order_by("code").first()
        return records.read_coupon(row, customer) if row else None

    def quote(self, customer: str, write: Write, terms: Terms) -> Quote:
        quote = quote_write(self, customer, write, terms)
        require_collected(quote)
        require_answered(customer, quote)
        return quote

    def perform(self, customer: str, write: Write, terms: Terms, quote: Quote, key: str) -> Receipt:
        with authorised(customer, quote, key) as intent, transaction.atomic():
            row = lock_customer(customer)
            if earlier := self.find_receipt(key):
                return earlier
            ledger.lock_stock(quote.items)
            if not self.quote(customer, write, terms).same_effect(quote):
                raise quote_changed()
            receipt = apply_write(row, write, quote, key, intent)
            models.Operation.objects.create(key=key, receipt=receipt.model_dump(mode="json"))
        if not models.Transfer.objects.filter(write=key).exists():
            return receipt
        send_transfers(key)
        return receipt.model_copy(update={"pending": ledger.has_pending_transfer(key)})

    def find_receipt(self, key: str) -> Receipt | None:
        row = models.Operation.objects.filter(key=key).first()
        return (
            Receipt(**row.receipt | {"pending": ledger.has_pending_transfer(key)}) if row else None
        )

    def _customer(self, customer: str) -> models.Customer:
        if row := models.Customer.objects.filter(pk=customer, erased=False).first():
            return row
        raise Refusal("CUSTOMER_NOT_FOUND", _("I can't find your account."))
